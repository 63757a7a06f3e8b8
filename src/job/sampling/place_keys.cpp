#include "job/sampling/place_keys.h"

#include "base/error.h"
#include "job/sampling/place_rules.h"

namespace raymill {
namespace {

Dependence dependence_of(const ObjectDescription& object, const std::vector<std::string>& axes) {
    const std::optional<std::vector<std::string>>& names = object.place.value().per;
    Dependence per{std::vector<bool>(axes.size(), !names), !names};
    for (const std::string& name : names.value_or(std::vector<std::string>())) {
        const auto axis = std::ranges::find(axes, name);
        if (axis != axes.end()) {
            per.axes[static_cast<std::size_t>(axis - axes.begin())] = true;
        } else if (name == "draw") {
            per.draw = true;
        } else {
            std::vector<std::string> known = axes;
            known.emplace_back("draw");
            throw InputError(object.where + ".place.per: " + brief(name) +
                             R"( is neither "draw" nor a parameter with "each")" +
                             suggestion(name, known));
        }
    }
    return per;
}

bool may_set_place(const Parameter& parameter) {
    const auto is_place = [](const KeyPath& path) {
        return path.size() > 2 && path[0] == "objects" && path[2] == "place";
    };
    if (parameter.path[0] != "objects") return false;
    return is_place(parameter.path) ||
           std::ranges::any_of(parameter.examples, [&](std::size_t entry) {
               return std::ranges::any_of(
                   assignments_of(parameter, parameter.entries->value(entry)), is_place,
                   &KeyAssignment::path);
           });
}

}  // namespace

bool may_place_objects(const CompiledJob& job) {
    const Json& objects = job.checked["scene"]["objects"];
    return std::any_of(objects.begin(), objects.end(),
                       [](const Json& object) { return object.contains("place"); }) ||
           std::ranges::any_of(job.parameters, may_set_place);
}

void refuse_steps_of_placed_objects(const CompiledJob& job) {
    const Json& objects = job.checked["scene"]["objects"];
    for (const Parameter& parameter : job.parameters) {
        const KeyPath& path = parameter.path;
        if (!parameter.per.step || path[0] != "objects" || path.size() < 2) continue;
        const bool is_look =
            path.size() > 2 && (path[2].starts_with("material") || path[2] == "animation_time");
        const std::vector<std::string> names =
            parameter.is_count ? job.groups.at(path[1]) : std::vector{path[1]};
        for (const std::string& name : names) {
            const Json& object = objects[name];
            if (!is_look &&
                (object.contains("place") || object.value("/physics/dynamic"_json_pointer, false)))
                throw InputError(parameter.where +
                                 R"(: cannot be drawn for each "step", because )" + brief(name) +
                                 " is placed or simulated once for a clip");
        }
    }
}

void draw_place_keys(const Job& job, const FrameKeys& keys, SceneDescription& scene) {
    check_place_rules(scene);
    const std::vector<std::string> axes = job.axis_names();
    for (PlacedObject& placed : scene.objects) {
        const ObjectDescription& object = *placed.description;
        if (object.place)
            placed.place_key = keys.for_value("place " + object.name, dependence_of(object, axes));
    }
}

}  // namespace raymill
