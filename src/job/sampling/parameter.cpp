#include "job/sampling/parameter.h"

#include "base/error.h"
#include "job/format/grammar.h"
#include "job/schema/check.h"
#include "job/schema/resolve_path.h"

namespace raymill {
namespace {

void add_assignments(const KeyPath& path, const Json& value,
                     std::vector<KeyAssignment>& assignments) {
    if (!value.is_object()) {
        assignments.push_back({path, value});
        return;
    }
    for (const auto& entry : value.items())
        add_assignments(path / entry.key(), entry.value(), assignments);
}

KeyPath parent_of(const KeyPath& path) { return {path.begin(), path.end() - 1}; }

void assign(JobDocument& scene, const Parameter& parameter, const KeyAssignment& assignment) {
    const KeyPath& path = assignment.path;
    if (path[0] == "objects" && path.size() >= 2 &&
        (scene.json["objects"][path[1]].is_null() ||
         (path.size() == 2 && assignment.value.is_null()))) {
        throw InputError(
            R"(cannot add or remove an object, since ids would shift; vary its "enabled")");
    }
    const ResolvedPath target = resolve_path(scene.json, scene_rule(), path, UnknownKeys::make);
    target.value = assignment.value;
    KeyPath source = {"scene"};
    source.insert(source.end(), target.path.begin(), target.path.end());
    scene.sources.add_parameter(source, parameter.where, parameter.folder, parameter.use);
    if (assignment.value.is_null()) return;
    for (const std::string& rival : rivals_of(path))
        resolve_path(scene.json, scene_rule(), parent_of(path), UnknownKeys::make)
            .value.erase(rival);
}

}  // namespace

std::vector<std::string> rivals_of(const KeyPath& path) {
    std::vector<std::string> group;
    if (path.size() == 3 && path[0] == "objects") group = {"file", "shape"};
    if (path.size() == 2 && path[0] == "environment") group = {"file", "color"};
    if (path.size() == 2 && path[0] == "camera") group = {"fov_x", "ortho_width", "K"};
    return std::erase(group, path.back()) > 0 ? group : std::vector<std::string>{};
}

std::vector<KeyAssignment> assignments_of(const Parameter& parameter, const Json& value) {
    KeyPath path = parameter.path;
    if (value.is_object() && parameter.names_file) path.pop_back();
    if (value.is_string() && !parameter.file_key.empty()) path.push_back(parameter.file_key);
    std::vector<KeyAssignment> assignments;
    add_assignments(path, value, assignments);
    return assignments;
}

JobDocument resolve_scene(const JobDocument& job, ScenePart part,
                          const std::vector<Parameter>& parameters,
                          const std::vector<Json>& values) {
    const bool is_camera = part == ScenePart::camera;
    JobDocument scene{Json::object(), job.sources};
    for (const auto& entry : job.json["scene"].items()) {
        if ((entry.key() == "camera") == is_camera) scene.json[entry.key()] = entry.value();
    }
    for (std::size_t i = 0; i < parameters.size(); ++i) {
        if (parameters[i].is_of_camera() != is_camera) continue;
        for (const KeyAssignment& assignment : assignments_of(parameters[i], values[i]))
            in_context(parameters[i].where, [&] { assign(scene, parameters[i], assignment); });
    }
    scene.json = check(scene_rule(), scene.json, {"scene"}, scene.sources);
    return scene;
}

}  // namespace raymill
