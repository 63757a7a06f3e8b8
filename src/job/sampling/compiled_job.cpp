#include "job/sampling/compiled_job.h"

namespace raymill {

// Every split draws an exponential waiting time whose rate is its weight, and the shortest wins.
const std::string& split_of_variant(const Job& job, std::uint64_t variant) {
    FrameKeys keys{job.seed, variant / job.variants_per_draw(),
                   std::vector<std::string>(job.axes.size())};
    for (const Parameter& parameter : job.compiled->parameters) {
        if (const std::optional<std::size_t> axis = parameter.axis)
            keys.entries[*axis] = parameter.entries->key(
                variant * job.frames_per_variant() / job.stride_of(*axis) % job.axes[*axis].size);
    }
    const Dependence whole{std::vector<bool>(job.axes.size(), true), true};
    const auto wait = [&](const auto& split) {
        return -std::log(to_fraction(keys.for_value("split " + split.first, whole))) / split.second;
    };
    return std::ranges::min_element(job.splits, {}, wait)->first;
}

void FrameValues::go_to(std::uint64_t id, std::int64_t step) {
    const std::vector<Parameter>& parameters = job_.compiled->parameters;
    keys.seed = job_.seed;
    keys.step = step;
    variant = id / job_.frames_per_variant();
    keys.draw = variant / job_.variants_per_draw();
    std::uint64_t view = id / job_.frames_per_view() % job_.view_count();
    for (view_set = 0; view >= job_.view_sets[view_set].count; ++view_set)
        view -= job_.view_sets[view_set].count;
    keys.go_to_view(job_.view_sets[view_set], view);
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
        const std::uint64_t key = keys.for_value(parameters[i].random_name(), parameters[i].per);
        if (std::exchange(origins_[i], key) == key) continue;
        if (parameters[i].choice) {
            values[i].entry = parameters[i].choice(key, parameters[i].rank);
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

std::set<std::string> FrameValues::uncounted_objects() const {
    const CompiledJob& compiled = *job_.compiled;
    std::set<std::string> names;
    for (std::size_t i = 0; i < values.size() && !compiled.groups.empty(); ++i) {
        const Parameter& parameter = compiled.parameters[i];
        if (!parameter.is_count) continue;
        const std::vector<std::string>& members = compiled.groups.at(parameter.path[1]);
        names.insert(members.begin() + parameter.json_of(values[i]).get<std::ptrdiff_t>(),
                     members.end());
    }
    return names;
}

JobDocument FrameValues::scene() const {
    const CompiledJob& compiled = *job_.compiled;
    JobDocument scene = scene_part(compiled.document, {});
    for (std::size_t i = 0; i < values.size(); ++i) {
        if (!compiled.parameters[i].is_count) assign(scene, compiled.parameters[i], values[i]);
    }
    for (const std::string& name : uncounted_objects())
        scene.json["objects"][name]["enabled"] = false;
    return scene;
}

// The keys that a camera has select the form of its pose and lens, and a view set merges its own
// with them. A camera is one small record, so it is resolved as JSON.
CameraDescription CameraValues::camera(const Job& job, const SceneMeasure& measure) const {
    const CompiledJob& compiled = *job.compiled;
    const auto with = [&](const JobNode& scene) {
        return compiled.samplers[view_set].camera(keys, scene["camera"], job.render, measure);
    };
    if (parameters.empty()) return with(compiled.root()["scene"]);
    const JobDocument scene = scene_with_camera(compiled);
    return with({scene.json, {"scene"}, scene.sources});
}

CameraPath CameraValues::path(const Job& job, const SceneMeasure& at_start) const {
    const CompiledJob& compiled = *job.compiled;
    const auto own = parameters.empty()
                         ? nullptr
                         : std::make_shared<const JobDocument>(scene_with_camera(compiled));
    const JobNode scene =
        own ? JobNode(own->json, {"scene"}, own->sources) : compiled.root()["scene"];
    return
        [own, path = compiled.samplers[view_set].path(keys, scene["camera"], job.render, at_start)](
            double seconds, const SceneMeasure& measure) { return path(seconds, measure); };
}

JobDocument CameraValues::scene_with_camera(const CompiledJob& compiled) const {
    JobDocument scene = scene_part(compiled.document, {"camera"});
    for (const auto& [parameter, value] : parameters) assign(scene, *parameter, value);
    check_scene(scene);
    return scene;
}

}  // namespace raymill
