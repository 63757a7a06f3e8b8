#include "job/format/read_light.h"

#include <numbers>

#include "model/pose.h"

namespace raymill {
namespace {

Affine aimed_pose(const JobNode& light) {
    const Double3 position = light["position"].vector();
    const Double3 target = light.has("look_at") ? light["look_at"].vector() : Double3{};
    if (length(position - target) == 0) light["position"].fail("is the point that it looks at");
    return look_at_pose(position, target, {0, 0, 1}, light.number_or("roll", 0));
}

Affine sun_pose(const JobNode& sun) {
    for (const char* key : {"position", "look_at", "elevation", "azimuth"})
        sun.exclude("direction", key);
    for (const char* key : {"elevation", "azimuth"}) sun.exclude("position", key);
    if (sun.has("position")) return aimed_pose(sun);
    if (sun.has("look_at")) sun["look_at"].fail(R"(needs a "position" to look from)");
    if (!sun.has("direction"))
        return orbit_pose({}, 1, sun.number_or("elevation", 90), sun.number_or("azimuth", 0), 0);
    if (length(sun["direction"].vector()) == 0) sun["direction"].fail("must not be zero");
    return look_at_pose({}, sun["direction"].vector(), {0, 0, 1}, 0);
}

}  // namespace

LightSpec read_light(const JobNode& light) {
    using Type = LightSpec::Type;
    LightSpec spec;
    spec.type = light["type"].choice<Type>({"point", "spot", "sun", "area"});
    const char* amount = spec.type == Type::sun
                             ? "irradiance"
                             : (spec.type == Type::area ? "radiance" : "intensity");
    spec.strength = light["color"].vector() * light[amount].number();
    spec.outer_radians = light.number_or("angle", 0) * std::numbers::pi / 360;
    spec.inner_radians = spec.outer_radians * (1 - light.number_or("blend", 0));
    if (spec.type == Type::point) {
        spec.pose = translation(light["position"].vector());
    } else {
        spec.pose = spec.type == Type::sun ? sun_pose(light) : aimed_pose(light);
    }
    if (spec.type == Type::area) {
        const std::array<double, 2> size = light["size"].pair();
        spec.pose = spec.pose * scaling({size[0], size[1], 1});
    }
    return spec;
}

}  // namespace raymill
