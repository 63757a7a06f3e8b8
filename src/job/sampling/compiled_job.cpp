#include "job/sampling/compiled_job.h"

namespace raymill {

void FrameValues::go_to(std::uint64_t id) {
    const std::vector<Parameter>& parameters = job_.compiled->parameters;
    keys.seed = job_.seed;
    keys.draw = id / job_.view_count() / job_.variants_per_draw();
    keys.index = id % job_.view_count();
    for (view_set = 0; keys.index >= job_.view_sets[view_set].count; ++view_set)
        keys.index -= job_.view_sets[view_set].count;
    keys.view_set = job_.view_sets[view_set].name;
    keys.entries.resize(job_.axes.size());
    values.resize(parameters.size());
    origins_.resize(parameters.size());

    for (std::size_t i = 0; i < parameters.size(); ++i) {
        const std::optional<std::size_t> axis = parameters[i].axis;
        if (!axis) continue;
        const std::uint64_t index = id / job_.stride_of(*axis) % job_.axes[*axis].size;
        if (std::exchange(origins_[i], index) == index) continue;
        keys.entries[*axis] = parameters[i].entries->key(index);
        values[i].entry = index;
    }
    for (std::size_t i = 0; i < parameters.size(); ++i) {
        if (parameters[i].axis) continue;
        const std::uint64_t key = keys.for_value(parameters[i].name, parameters[i].per);
        if (std::exchange(origins_[i], key) == key) continue;
        if (parameters[i].choice) {
            values[i].entry = parameters[i].choice(key);
        } else {
            values[i].numbers = parameters[i].distribution(key);
        }
    }
}

CameraValues FrameValues::camera_values() const {
    const std::vector<Parameter>& parameters = job_.compiled->parameters;
    CameraValues camera{view_set, keys, {}};
    // Sorted by path, the camera's parameters come first.
    for (std::size_t i = 0; i < parameters.size() && parameters[i].is_of_camera(); ++i)
        camera.parameters.emplace_back(&parameters[i], values[i]);
    return camera;
}

JobDocument FrameValues::scene() const {
    const CompiledJob& compiled = *job_.compiled;
    JobDocument scene = scene_part(compiled.document, {});
    for (std::size_t i = 0; i < values.size(); ++i)
        assign(scene, compiled.parameters[i], values[i]);
    return scene;
}

// The keys that a camera has select the form of its pose and lens, and a view set merges its own
// with them. A camera is one small record, so it is resolved as JSON.
CameraDescription CameraValues::camera(const Job& job, const SubjectRadius& radius) const {
    const CompiledJob& compiled = *job.compiled;
    const auto with = [&](const JobNode& scene) {
        return compiled.samplers[view_set].camera(keys, scene["camera"], job.render, radius);
    };
    if (parameters.empty()) return with(compiled.root()["scene"]);
    JobDocument scene = scene_part(compiled.document, {"camera"});
    for (const auto& [parameter, value] : parameters) assign(scene, *parameter, value);
    check_scene(scene);
    return with({scene.json, {"scene"}, scene.sources});
}

}  // namespace raymill
