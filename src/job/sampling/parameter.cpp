#include "job/sampling/parameter.h"

#include "base/error.h"
#include "job/format/grammar.h"
#include "job/schema/check.h"
#include "job/schema/keyframes.h"
#include "job/schema/resolve_path.h"

namespace raymill {
namespace {

void add_assignments(const KeyPath& path, const Json& value,
                     std::vector<KeyAssignment>& assignments) {
    if (!value.is_object() || is_keyframes(value)) {
        assignments.push_back({path, value});
        return;
    }
    for (const auto& entry : value.items())
        add_assignments(path / entry.key(), entry.value(), assignments);
}

KeyPath parent_of(const KeyPath& path) { return {path.begin(), path.end() - 1}; }

KeyPath assign_key(JobDocument& scene, const Parameter& parameter,
                   const KeyAssignment& assignment) {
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
    if (assignment.value.is_null()) return target.path;
    for (const std::string& rival : rivals_of(path))
        resolve_path(scene.json, scene_rule(), parent_of(path), UnknownKeys::make)
            .value.erase(rival);
    return target.path;
}

}  // namespace

std::vector<std::string> rivals_of(const KeyPath& path) {
    std::vector<std::string> group;
    if (path.size() == 3 && path[0] == "objects") {
        if (path[2] == "object_to_world")
            return {"scale", "rotation", "quaternion", "position", "place"};
        group = path[2] == "file" || path[2] == "shape"
                    ? std::vector<std::string>{"file", "shape"}
                    : std::vector<std::string>{"rotation", "quaternion"};
    }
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

JobDocument scene_part(const JobDocument& job, const KeyPath& part) {
    const Json& written = job.json["scene"];
    JobDocument scene{part.empty() ? written : Json::object(), job.sources};
    if (part.size() == 1 && written.contains(part[0])) scene.json[part[0]] = written[part[0]];
    if (part.size() == 2) scene.json[part[0]][part[1]] = written[part[0]][part[1]];
    return scene;
}

std::vector<KeyPath> assign(JobDocument& scene, const Parameter& parameter,
                            const ParameterValue& value) {
    std::vector<KeyPath> written;
    for (const KeyAssignment& assignment : assignments_of(parameter, parameter.json_of(value)))
        written.push_back(
            in_context(parameter.where, [&] { return assign_key(scene, parameter, assignment); }));
    return written;
}

void check_scene(JobDocument& scene) {
    scene.json = check(scene_rule(), scene.json, {"scene"}, scene.sources);
}

}  // namespace raymill
