#include "job/format/read_light.h"

#include <numbers>

#include "model/pose.h"

namespace raymill {
namespace {

const char* amount_key(LightSpec::Type type) {
    switch (type) {
        case LightSpec::Type::point:
        case LightSpec::Type::spot:
            return "intensity";
        case LightSpec::Type::sun:
            return "irradiance";
        case LightSpec::Type::area:
        case LightSpec::Type::portal:
            return "radiance";
    }
    throw std::logic_error("unknown type of light");
}

void require_one_direction(const JobNode& sun) {
    for (const char* key : {"position", "look_at", "elevation", "azimuth"})
        sun.exclude("direction", key);
    for (const char* key : {"elevation", "azimuth"}) sun.exclude("position", key);
    if (sun.has("look_at") && !sun.has("position"))
        sun["look_at"].fail(R"(needs a "position" to look from)");
}

Affine pose_of(const LightValues& light, const Sources& sources, const KeyPath& path) {
    if (light.type == LightSpec::Type::point || !light.target.empty())
        return translation(light.position.value());
    const Double3 up = light.rides_on_camera ? Double3{0, -1, 0} : Double3{0, 0, 1};
    if (light.rides_on_camera && !light.look_at && !light.direction)
        return translation(light.position.value_or(Double3{})) *
               look_at_pose({}, {0, 0, 1}, up, light.roll.value_or(0));
    if (light.position) {
        const Double3 target = light.look_at.value_or(Double3{});
        if (length(*light.position - target) == 0)
            sources.fail(path / "position", "is the point that it looks at");
        return look_at_pose(*light.position, target, up, light.roll.value_or(0));
    }
    if (!light.direction)
        return orbit_pose({}, 1, light.elevation.value_or(90), light.azimuth.value_or(0), 0);
    if (length(*light.direction) == 0) sources.fail(path / "direction", "must not be zero");
    return look_at_pose({}, *light.direction, up, 0);
}

}  // namespace

void read_light(const JobNode& node, const SceneNames& names, NumberSlots& slots,
                LightValues& light) {
    light.type = node["type"].choice<LightSpec::Type>({"point", "spot", "sun", "area", "portal"});
    if (light.type == LightSpec::Type::sun) require_one_direction(node);
    light.is_enabled = node["enabled"].boolean();
    light.rides_on_camera = node["frame"].text() == "camera";
    for (const char* key : {"elevation", "azimuth"}) {
        if (light.rides_on_camera && node.has(key))
            node[key].fail(R"(is an angle in the world; on the camera, give a "direction")");
    }
    if (light.type != LightSpec::Type::portal) {
        slots.read(node["color"], light.color);
        slots.read(node[amount_key(light.type)], light.amount);
    }
    slots.read_optional(node, "position", light.position);
    if (node.has("look_at") && node["look_at"].json().is_string()) {
        light.target = names.object(node["look_at"]);
    } else {
        slots.read_optional(node, "look_at", light.look_at);
    }
    slots.read_optional(node, "direction", light.direction);
    slots.read_optional(node, "angle", light.angle);
    slots.read_optional(node, "blend", light.blend);
    slots.read_optional(node, "roll", light.roll);
    slots.read_optional(node, "elevation", light.elevation);
    slots.read_optional(node, "azimuth", light.azimuth);
    slots.read_optional(node, "size", light.size);
}

LightDescription describe_light(const LightValues& light, const Sources& sources,
                                const KeyPath& path) {
    LightSpec spec{light.type, pose_of(light, sources, path), light.color * light.amount};
    spec.outer_radians = light.angle.value_or(0) * std::numbers::pi / 360;
    spec.inner_radians = spec.outer_radians * (1 - light.blend.value_or(0));
    const std::array<double, 2> size = light.size.value_or(std::array{1.0, 1.0});
    const Double3 scale{size[0], size[1], 1};
    if (light.size) spec.pose = spec.pose * scaling(scale);
    LightDescription description{spec, {}, light.is_enabled, light.rides_on_camera};
    if (!light.target.empty())
        description.aim = {light.target, sources.locate(path / "look_at"), light.roll.value_or(0),
                           scale};
    return description;
}

}  // namespace raymill
