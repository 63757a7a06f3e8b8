#include "dataset/record.h"

#include <nlohmann/json.hpp>

#include "base/file.h"
#include "base/version.h"
#include "job/pose.h"

namespace raymill {
namespace {

using Record = nlohmann::ordered_json;

Record camera_record(const CameraDescription& camera, const RenderSettings& render) {
    const Lens& lens = camera.lens;
    const bool is_panorama = lens.model == Lens::Model::equirectangular;
    const char* perspective = lens.distortion.empty() ? "pinhole" : "opencv";
    Record record = {
        {"model", is_panorama
                      ? "equirectangular"
                      : (lens.model == Lens::Model::orthographic ? "orthographic" : perspective)},
        {"width", render.width},
        {"height", render.height},
        {"K", {{lens.fx, lens.skew, lens.cx}, {0.0, lens.fy, lens.cy}, {0.0, 0.0, 1.0}}},
        {"world_to_camera", camera.camera_to_world.inverse().rows()},
        {"camera_to_world_opengl", swap_opencv_and_opengl(camera.camera_to_world).rows()}};
    if (!lens.distortion.empty()) record["distortion"] = lens.distortion;
    if (lens.aperture_radius > 0) {
        record["aperture_radius"] = lens.aperture_radius;
        record["focus_distance"] = lens.focus_distance;
    }
    return record;
}

Record objects_record(const std::vector<ObjectDescription>& objects, const SceneRecord& scene) {
    Record list = Record::array();
    for (std::size_t i = 0; i < objects.size(); ++i) {
        list.push_back({{"id", i + 1},
                        {"name", objects[i].name},
                        {"category", objects[i].category ? Record(*objects[i].category) : Record()},
                        {"object_to_world", scene.object_to_world[i].rows()}});
    }
    return list;
}

// The fields that are known before rendering.
Record start_record(const Job& job, const FrameDescription& frame, const char* status) {
    Record record = {{"id", frame.id},
                     {"variant", frame.variant},
                     {"draw", frame.draw},
                     {"view", frame.view},
                     {"view_set", frame.view_set},
                     {"split", frame.split},
                     {"status", status},
                     {"parameters", Record::object()},
                     {"camera", camera_record(frame.camera, job.render)}};
    if (job.axis) record["parameters"][job.axis->parameter] = frame.file;
    return record;
}

std::string finish_record(Record& record, const WorkerRecord& worker) {
    record["worker"] = {{"rank", worker.rank},
                        {"host", worker.host},
                        {"device", worker.device},
                        {"model", worker.model},
                        {"build", kVersion}};
    // A message may quote a name that is not UTF-8.
    return record.dump(-1, ' ', false, Record::error_handler_t::replace);
}

}  // namespace

std::string frame_record(const Job& job, const FrameDescription& frame, const SceneRecord& scene,
                         const std::vector<FileRecord>& files, const WorkerRecord& worker) {
    Record record = start_record(job, frame, "ok");
    record["objects"] = objects_record(job.scene.objects, scene);
    for (const FileRecord& file : files) {
        record["files"][file.output.pass + '.' + file.output.extension()] = {
            {"path", file.path}, {"bytes", file.bytes}, {"checksum", checksum_text(file.hash)}};
    }
    record["inputs"] = Record::object();
    for (const auto& [name, hash] : scene.inputs) record["inputs"][name] = checksum_text(hash);
    record["warnings"] = scene.warnings;
    return finish_record(record, worker);
}

std::string failure_record(const Job& job, const FrameDescription& frame, const std::string& error,
                           const WorkerRecord& worker) {
    Record record = start_record(job, frame, "failed");
    record["error"] = error;
    return finish_record(record, worker);
}

}  // namespace raymill
