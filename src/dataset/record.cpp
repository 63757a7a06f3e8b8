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
    return {{"model", "pinhole"},
            {"width", render.width},
            {"height", render.height},
            {"K", {{lens.fx, lens.skew, lens.cx}, {0.0, lens.fy, lens.cy}, {0.0, 0.0, 1.0}}},
            {"world_to_camera", camera.camera_to_world.inverse().rows()},
            {"camera_to_world_opengl", swap_opencv_and_opengl(camera.camera_to_world).rows()}};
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

}  // namespace

std::string frame_record(const Job& job, const FrameDescription& frame, const SceneRecord& scene,
                         const std::vector<FileRecord>& files, const WorkerRecord& worker) {
    Record record = {{"id", frame.id},
                     {"variant", frame.variant},
                     {"draw", frame.draw},
                     {"view", frame.view},
                     {"view_set", frame.view_set},
                     {"split", frame.split},
                     {"status", "ok"},
                     {"parameters", Record::object()},
                     {"camera", camera_record(frame.camera, job.render)},
                     {"objects", objects_record(job.scene.objects, scene)},
                     {"files", Record::object()},
                     {"inputs", Record::object()},
                     {"warnings", scene.warnings},
                     {"worker",
                      {{"rank", worker.rank},
                       {"host", worker.host},
                       {"device", worker.device},
                       {"model", worker.model},
                       {"build", kVersion}}}};
    for (const FileRecord& file : files) {
        record["files"][file.output.pass + '.' + file.output.extension()] = {
            {"path", file.path}, {"bytes", file.bytes}, {"checksum", checksum_text(file.hash)}};
    }
    for (const auto& [name, hash] : scene.inputs) record["inputs"][name] = checksum_text(hash);
    // A warning may quote a name from a file that is not UTF-8.
    return record.dump(-1, ' ', false, Record::error_handler_t::replace);
}

}  // namespace raymill
