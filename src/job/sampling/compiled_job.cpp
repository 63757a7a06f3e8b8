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
        values[i] = parameters[i].entries->value(index);
    }
    for (std::size_t i = 0; i < parameters.size(); ++i) {
        if (parameters[i].axis) continue;
        const std::uint64_t key = keys.for_value(parameters[i].name, parameters[i].per);
        if (std::exchange(origins_[i], key) != key) values[i] = parameters[i].distribution(key);
    }
}

SceneDescription FrameValues::scene() const {
    const CompiledJob& compiled = *job_.compiled;
    const JobDocument scene =
        resolve_scene(compiled.document, ScenePart::world, compiled.parameters, values);
    return read_scene({scene.json, {"scene"}, scene.sources}, compiled.category_ids);
}

CameraDescription FrameValues::camera(const SubjectRadius& radius) const {
    const CompiledJob& compiled = *job_.compiled;
    const auto with = [&](const JobNode& scene) {
        return compiled.samplers[view_set].camera(keys, scene["camera"], job_.render, radius);
    };
    if (std::none_of(compiled.parameters.begin(), compiled.parameters.end(),
                     std::mem_fn(&Parameter::is_of_camera)))
        return with(compiled.root()["scene"]);
    const JobDocument scene =
        resolve_scene(compiled.document, ScenePart::camera, compiled.parameters, values);
    return with({scene.json, {"scene"}, scene.sources});
}

}  // namespace raymill
