#include "scene/light_table.h"

#include <numbers>

#include "loader/cdf.h"
#include "loader/convert.h"
#include "scene/emitters.h"

namespace raymill {
namespace {

using std::numbers::pi;

WeighedLight weigh(const LightSpec& spec, Double3 origin) {
    Light light{};
    light.position = to_float(spec.pose.position - origin);
    light.normal = to_float(normalize(spec.pose.z));
    light.emission = to_float(spec.strength);
    const double strength = average(light.emission);

    if (spec.type == LightSpec::Type::sun) {
        light.kind = LightKind::sun;
        const double solid_angle = 4 * pi * std::pow(std::sin(spec.outer_radians / 2), 2);
        if (solid_angle > 1e-9) {
            light.area = static_cast<float>(solid_angle);
            light.emission =
                to_float(spec.strength * (1 / (pi * std::pow(std::sin(spec.outer_radians), 2))));
        }
        return {light, strength};
    }
    if (spec.type == LightSpec::Type::area) {
        light.kind = LightKind::area;
        light.position = to_float(spec.pose.point({-0.5, -0.5, 0}) - origin);
        light.ab = to_float(spec.pose.x);
        light.ac = to_float(spec.pose.y);
        light.area = length(light.ab) * length(light.ac);
        return {light, pi * light.area * strength};
    }
    light.kind = LightKind::point;
    light.inverse_range = spec.range > 0 ? static_cast<float>(std::min(1 / spec.range, 1e15)) : 0;
    light.cone_offset = 1;
    if (spec.type == LightSpec::Type::point) return {light, 4 * pi * strength};
    const double inner = std::cos(spec.inner_radians);
    const double outer = std::cos(spec.outer_radians);
    const double scale = 1 / std::max(inner - outer, 1e-5);
    light.cone_scale = static_cast<float>(scale);
    light.cone_offset = static_cast<float>(-outer * scale);
    return {light, 2 * pi * strength * (1 - inner + (inner - outer) / 3)};
}

bool is_distant(const Light& light) {
    return light.kind == LightKind::sun || light.kind == LightKind::environment;
}
bool is_intersectable(const Light& light) {
    return light.kind == LightKind::sun || light.kind == LightKind::area;
}

// Each light's probability, in proportion to its power. That of distant light is a guess, being
// what falls on a sphere of the given radius, so neither group gets less than a tenth.
std::vector<double> probabilities_of(const std::vector<WeighedLight>& lights, double radius) {
    double local = 0;
    double distant = 0;
    for (const WeighedLight& each : lights)
        (is_distant(each.light) ? distant : local) += each.power;
    const double received = distant * pi * radius * radius;
    const double share =
        local == 0 ? 1 : (distant == 0 ? 0 : std::clamp(received / (received + local), 0.1, 0.9));
    std::vector<double> probabilities(lights.size());
    for (std::size_t i = 0; i < lights.size(); ++i) {
        probabilities[i] =
            lights[i].power * (is_distant(lights[i].light) ? share / distant : (1 - share) / local);
    }
    return probabilities;
}

}  // namespace

void add_light_table(const std::vector<LightSpec>& lights, double radius, FlatScene& scene) {
    std::vector<WeighedLight> all = list_emitters(scene);
    for (const LightSpec& spec : lights) all.push_back(weigh(spec, scene.origin));
    if (scene.environment_map) {
        Light sky{};
        sky.kind = LightKind::environment;
        all.push_back({sky, scene.environment_map->total_light * average(scene.environment.color)});
    }
    std::erase_if(all, [](const WeighedLight& each) {
        return !(each.power > 0 && std::isfinite(each.power));
    });
    std::stable_partition(all.begin(), all.end(),
                          [](const WeighedLight& each) { return is_intersectable(each.light); });

    const std::vector<double> probabilities = probabilities_of(all, radius);
    scene.light_cdf = build_cdf(probabilities);
    for (std::size_t i = 0; i < all.size(); ++i) {
        Light& light = scene.lights.emplace_back(all[i].light);
        if (light.area > 0) light.density = static_cast<float>(probabilities[i] / light.area);
        if (light.kind == LightKind::environment)
            scene.environment_probability = static_cast<float>(probabilities[i]);
        if (light.kind == LightKind::triangle) {
            scene
                .emitter_densities[scene.instances[light.instance].first_emitter + light.triangle] =
                light.density;
        }
        if (is_intersectable(light)) ++scene.intersectable_lights;
    }
    scene.is_rich = scene.is_rich || scene.intersectable_lights > 0;
}

}  // namespace raymill
