#include "dataset/write/record.h"

#include <nlohmann/json.hpp>

#include "base/file.h"
#include "base/version.h"
#include "dataset/layout.h"
#include "model/pose.h"

namespace raymill {
namespace {

using Record = nlohmann::ordered_json;

Record camera_record(const CameraDescription& camera, const RenderSettings& render) {
    const Lens& lens = camera.lens;
    const bool is_panorama = lens.model == Projection::equirectangular;
    const char* perspective = lens.distortion.empty() ? "pinhole" : "opencv";
    Record record = {
        {"model", is_panorama
                      ? "equirectangular"
                      : (lens.model == Projection::orthographic ? "orthographic" : perspective)},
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

Record object_record(const ObjectRecord& object) {
    return {{"id", object.id},
            {"name", object.name},
            {"category", object.category ? Record(*object.category) : Record()}};
}

Record objects_record(const SceneRecord& scene, const ObjectStatsById& object_stats) {
    Record list = Record::array();
    for (const ObjectRecord& object : scene.objects) {
        Record& record = list.emplace_back(object_record(object));
        record["bbox"] = nullptr;
        record["pixels"] = 0;
        if (object_stats.contains(object.id)) {
            const ObjectStats& seen = object_stats.at(object.id);
            record["bbox"] = {seen.left, seen.top, seen.right - seen.left, seen.bottom - seen.top};
            record["pixels"] = seen.pixels;
        }
        record["object_to_world"] = object.to_world.rows();
    }
    return list;
}

Record start_record(const Job& job, const FrameDescription& frame, const char* status) {
    Record record = {{"id", frame.id},     {"variant", frame.variant},   {"draw", frame.draw},
                     {"view", frame.view}, {"view_set", frame.view_set}, {"split", frame.split}};
    if (status != nullptr) record["status"] = status;
    record["parameters"] = Record::parse(frame.parameters);
    if (frame.camera) record["camera"] = camera_record(*frame.camera, job.render);
    return record;
}

std::string finish_record(Record& record, const std::optional<WorkerRecord>& worker) {
    if (worker) {
        record["worker"] = {
            {"rank", worker->rank},     {"host", worker->host},
            {"device", worker->device}, {"model", worker->model},
            {"build", kVersion},        {"seconds", std::round(worker->seconds * 1e6) / 1e6}};
    }
    // A message may quote a name that is not UTF-8.
    return record.dump(-1, ' ', false, Record::error_handler_t::replace);
}

}  // namespace

std::string frame_record(const Job& job, const FrameDescription& frame, const SceneRecord& scene,
                         const ImageRecord& images, const WorkerRecord& worker) {
    Record record = start_record(job, frame, "ok");
    record["objects"] = objects_record(scene, images.object_stats);
    for (const FileRecord& file : images.files) {
        Record& entry = record["files"][file.output.key()] = {
            {"path", file.path}, {"bytes", file.bytes}, {"checksum", checksum_text(file.hash)}};
        if (file.output.has_depth_scale()) entry["depth_scale"] = job.render.depth_scale;
    }
    record["inputs"] = Record::object();
    for (const auto& [name, hash] : scene.inputs) record["inputs"][name] = checksum_text(hash);
    record["warnings"] = scene.warnings;
    for (const std::string& warning : images.warnings) record["warnings"].push_back(warning);
    return finish_record(record, worker);
}

std::string failure_record(const Job& job, const FrameDescription& frame, const std::string& error,
                           const std::optional<WorkerRecord>& worker) {
    Record record = start_record(job, frame, "failed");
    record["error"] = error;
    return finish_record(record, worker);
}

std::string plan_record(const Job& job, const FrameDescription& frame, const SceneRecord& scene) {
    Record record = start_record(job, frame, nullptr);
    record["objects"] = Record::array();
    for (const ObjectRecord& object : scene.objects)
        record["objects"].push_back(object_record(object));
    const Layout layout = Layout::of(job);
    for (const Output& output : job.outputs)
        record["files"][output.key()]["path"] =
            layout.is_packed() ? tar_path(layout.tar_of(frame.id)) : frame_path(frame.id, output);
    return finish_record(record, std::nullopt);
}

}  // namespace raymill
