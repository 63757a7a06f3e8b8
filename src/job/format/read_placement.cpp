#include "job/format/read_placement.h"

#include <fmt/core.h>

namespace raymill {
namespace {

// A key that comes from --set takes the place of one that comes from a file.
void exclude_unless_set(const JobNode& object, const char* key, const char* rival) {
    const auto is_set = [&](const char* each) {
        return !object.sources().overrides_within(object[each].path()).empty();
    };
    if (!is_set(key) || is_set(rival)) object.exclude(key, rival);
}

Affine read_object_to_world(const JobNode& node) {
    const auto rows = node.json().get<Matrix4>();
    if (rows[3] != std::array<double, 4>{0, 0, 0, 1})
        node.fail("its last row must be [0, 0, 0, 1]; is the matrix transposed?");
    const Affine transform = Affine::from_rows(rows);
    if (!transform.is_invertible()) node.fail("must not flatten the object");
    return transform;
}

Box read_region(const JobNode& node, PlaceMode mode) {
    const bool has_z = mode == PlaceMode::floating;
    const auto corner = [&](std::size_t index) {
        auto numbers = node.json()[index].get<std::vector<double>>();
        if (numbers.size() != (has_z ? 3 : 2))
            node.fail(has_z ? R"(must be [[x, y, z], [x, y, z]] for the mode "float")"
                            : R"(must be [[x, y], [x, y]], unless the mode is "float")");
        numbers.resize(3);
        return Double3{numbers[0], numbers[1], numbers[2]};
    };
    const Box region{corner(0), corner(1)};
    if (largest(region.low - region.high) > 0)
        node.fail("must be its low corner and then its high one, but is " + brief(node.json()));
    return region;
}

PlaceRule read_place(const JobNode& node, const SceneNames& names,
                     const ObjectDescription& object) {
    PlaceRule rule{node["mode"].choice<PlaceMode>({"rest", "drop", "float"})};
    if (node.has("on")) {
        rule.on = names.object(node["on"]);
        if (object.is_named(rule.on)) node["on"].fail("must name another object");
    }
    if (node.has("region")) rule.region = read_region(node["region"], rule.mode);
    if (node.has("per")) rule.per = node["per"].json().get<std::vector<std::string>>();
    if (rule.mode == PlaceMode::floating && !rule.region)
        node.fail(R"(needs a "region" to float in: [[x, y, z], [x, y, z]])");
    if (rule.mode != PlaceMode::floating && rule.on.empty())
        node.fail(R"(needs "on", the name of the object that supports it)");
    return rule;
}

std::optional<Throw> read_throw(const JobNode& object) {
    const bool is_dynamic = object.has("physics") && object["physics"]["dynamic"].boolean();
    const auto vector_of = [&](const char* key) {
        const bool is_in_physics = object.has("physics") && object["physics"].has(key);
        if (is_in_physics && object.has(key)) object[key].fail(R"(is given in "physics" too)");
        if (!is_in_physics && !object.has(key)) return Double3{};
        return (is_in_physics ? object["physics"] : object)[key].vector();
    };
    const Throw start{vector_of("velocity"), vector_of("angular_velocity")};
    return is_dynamic ? std::optional(start) : std::nullopt;
}

// `rest` leads from the object to the value, or to one of its numbers.
void set_pose_value(PoseValues& pose, std::span<const std::string> rest, const Json& value) {
    if (rest[0] == "object_to_world") {
        pose.object_to_world = Affine::from_rows(value);
        return;
    }
    Double3& vector = rest[0] == "scale"
                          ? pose.scale
                          : (rest[0] == "rotation" ? pose.rotation_degrees : pose.position);
    NumberSlot slot{{&vector.x, &vector.y, &vector.z}, 3};
    if (rest[0] == "quaternion") {
        std::array<double, 4>& own = pose.quaternion.value();
        slot = {{own.data(), &own[1], &own[2], &own[3]}, 4};
    }
    if (rest.size() > 1) slot = {{slot.parts.at(std::stoul(rest[1]))}, 1};
    slot.set(value);
}

}  // namespace

bool is_pose_key(const std::string& key) {
    return key == "scale" || key == "rotation" || key == "quaternion" || key == "position" ||
           key == "object_to_world";
}

void read_pose(const JobNode& node, NumberSlots& slots, PoseValues& pose) {
    slots.read(node["scale"], pose.scale);
    slots.read(node["rotation"], pose.rotation_degrees);
    slots.read(node["position"], pose.position);
    slots.read_optional(node, "quaternion", pose.quaternion);
    const bool is_turned = pose.rotation_degrees != Double3{};
    if (pose.quaternion && is_turned) exclude_unless_set(node, "quaternion", "rotation");
    if (!node.has("object_to_world")) return;
    pose.object_to_world = read_object_to_world(node["object_to_world"]);
    for (const auto& [rival, is_given] : {std::pair("scale", pose.scale != Double3{1, 1, 1}),
                                          {"rotation", is_turned},
                                          {"quaternion", pose.quaternion.has_value()},
                                          {"position", pose.position != Double3{}},
                                          {"place", node.has("place")}}) {
        if (is_given) exclude_unless_set(node, "object_to_world", rival);
    }
}

void read_place_and_physics(const JobNode& node, const SceneNames& names, bool has_keyed_pose,
                            ObjectDescription& object) {
    if (node.has("place") && !node.has("object_to_world"))
        object.place = read_place(node["place"], names, object);
    object.may_be_left_out = object.place.has_value();
    object.dynamic = read_throw(node);
    if (object.dynamic && has_keyed_pose)
        node["physics"]["dynamic"].fail("cannot go with keyframes on the object's pose");
    if (!node.has("physics")) return;
    const JobNode physics = node["physics"];
    object.physics = {physics["friction"].number(), physics["restitution"].number(),
                      physics["density"].number()};
    if ((object.place || object.dynamic || has_keyed_pose) && physics.has("collider"))
        object.collider = physics["collider"].file();
}

Affine placement_of(const PoseValues& pose, const Sources& sources, const KeyPath& path) {
    if (pose.object_to_world) return *pose.object_to_world;
    const Affine scale = scaling(pose.scale);
    if (!scale.is_invertible()) {
        sources.fail(path / "scale",
                     "must not be 0, nor a billion times smaller on one axis than another");
    }
    const Affine rotation = pose.quaternion ? quaternion_rotation(*pose.quaternion)
                                            : euler_rotation(pose.rotation_degrees);
    if (!std::isfinite(rotation.determinant()))
        sources.fail(path / "quaternion", "must not be zero; [1, 0, 0, 0] is no rotation");
    return translation(pose.position) * rotation * scale;
}

std::shared_ptr<const ObjectCurves> curves_of(const PoseValues& pose,
                                              const std::vector<FoundKeyframes>& keyed,
                                              const Sources& sources, const KeyPath& path) {
    ObjectCurves curves;
    std::vector<FoundKeyframes> of_pose;
    for (const FoundKeyframes& each : keyed) {
        if (!starts_with(each.path, path)) continue;
        if (is_pose_key(each.path[path.size()])) of_pose.push_back(each);
        if (each.path[path.size()] == "animation_time")
            curves.animation_time = [keys = each.keyframes](double seconds) -> double {
                return value_at_time(keys, "", seconds);
            };
    }
    if (!of_pose.empty()) {
        curves.placement = [pose, of_pose, sources, path](double seconds) {
            PoseValues own = pose;
            for (const FoundKeyframes& each : of_pose)
                set_pose_value(own, std::span(each.path).subspan(path.size()),
                               value_at_time(each.keyframes, each.path.back(), seconds));
            return placement_of(own, sources, path);
        };
    }
    if (!curves.placement && !curves.animation_time) return nullptr;
    return std::make_shared<const ObjectCurves>(std::move(curves));
}

}  // namespace raymill
