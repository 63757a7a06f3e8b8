#include "scene/light_table.h"

#include <numbers>
#include <utility>

#include "bvh/convert.h"
#include "loader/cdf.h"
#include "scene/interior_features.h"
#include "scene/light_tree.h"

namespace raymill {
namespace {

using std::numbers::pi;

// Returns 0 for a sun that is too small to have a disc.
double solid_angle_of_sun(const LightSpec& sun) {
    const double solid_angle = 4 * pi * std::pow(std::sin(sun.outer_radians / 2), 2);
    return solid_angle > 1e-9 ? solid_angle : 0;
}

// Each of these completes a light that has its position, direction and emission.

WeighedLight weigh_sun(Light light, const LightSpec& spec) {
    const double irradiance = average(light.emission);
    light.kind = LightKind::sun;
    light.area = static_cast<float>(solid_angle_of_sun(spec));
    light.emission = to_float(spec.strength * emission_per_strength(spec));
    return {light, irradiance};
}

WeighedLight weigh_area(Light light, const LightSpec& spec, Double3 origin) {
    light.kind = LightKind::area;
    light.position = to_float(spec.pose.point({-0.5, -0.5, 0}) - origin);
    light.ab = to_float(spec.pose.x);
    light.ac = to_float(spec.pose.y);
    light.area = length(light.ab) * length(light.ac);
    return {light, pi * light.area * average(light.emission)};
}

WeighedLight weigh_point(Light light, const LightSpec& spec) {
    light.kind = LightKind::point;
    light.inverse_range = spec.range > 0 ? static_cast<float>(std::min(1 / spec.range, 1e15)) : 0;
    light.cone_offset = 1;
    return {light, 4 * pi * average(light.emission)};
}

WeighedLight weigh_spot(Light light, const LightSpec& spec) {
    light = weigh_point(light, spec).light;
    const double inner = std::cos(spec.inner_radians);
    const double outer = std::cos(spec.outer_radians);
    const double scale = 1 / std::max(inner - outer, 1e-5);
    light.cone_scale = static_cast<float>(scale);
    light.cone_offset = static_cast<float>(-outer * scale);
    return {light, 2 * pi * average(light.emission) * (1 - inner + (inner - outer) / 3)};
}

WeighedLight weigh_portal(Light light, const LightSpec& spec, Double3 origin, double sky_radiance) {
    light = weigh_area(light, spec, origin).light;
    light.kind = LightKind::portal;
    return {light, pi * light.area * sky_radiance};
}

WeighedLight weigh(const LightSpec& spec, Double3 origin, double sky_radiance) {
    Light light{};
    light.position = to_float(spec.pose.position - origin);
    light.normal = to_float(normalize(spec.pose.z));
    light.emission = to_float(spec.strength);
    light.parameter = spec.parameter;
    switch (spec.type) {
        case LightSpec::Type::point:
            return weigh_point(light, spec);
        case LightSpec::Type::spot:
            return weigh_spot(light, spec);
        case LightSpec::Type::sun:
            return weigh_sun(light, spec);
        case LightSpec::Type::area:
            return weigh_area(light, spec, origin);
        case LightSpec::Type::portal:
            return weigh_portal(light, spec, origin, sky_radiance);
    }
    throw std::logic_error("unknown type of light");
}

struct KindTraits {
    bool is_distant;
    bool is_intersectable;  // The integrator tests each ray against it, with intersect_light().
};

KindTraits traits_of(const Light& light) {
    switch (light.kind) {
        case LightKind::point:
        case LightKind::triangle:
        case LightKind::portal:
        case LightKind::tree:
            return {.is_distant = false, .is_intersectable = false};
        case LightKind::area:
            return {.is_distant = false, .is_intersectable = true};
        case LightKind::sun:
            return {.is_distant = true, .is_intersectable = true};
        case LightKind::environment:
            return {.is_distant = true, .is_intersectable = false};
    }
    throw std::logic_error("unknown kind of light");
}

// A dim light has as large a gradient as a bright one. So the parameters share a quarter of the
// power of their group, local or distant, on top of their own.
void raise_parameters(std::vector<WeighedLight>& lights, bool distant) {
    std::map<uint32_t, double> unit_powers;
    double total = 0;
    for (const WeighedLight& each : lights) {
        if (traits_of(each.light).is_distant != distant) continue;
        total += each.power;
        if (each.parameter != 0) unit_powers[each.parameter] += each.unit_power;
    }
    for (WeighedLight& each : lights) {
        if (traits_of(each.light).is_distant != distant || each.parameter == 0) continue;
        const double share =
            each.unit_power / unit_powers[each.parameter] / static_cast<double>(unit_powers.size());
        each.power += (total > 0 ? total / 4 : 1) * share;
    }
}

// A light's probability is in proportion to its power. A distant light's power is guessed from
// what falls on a disc of the given area, so neither group gets less than a tenth.
std::vector<double> probabilities_of(const std::vector<WeighedLight>& lights, double area) {
    double local = 0;
    double distant = 0;
    for (const WeighedLight& each : lights)
        (traits_of(each.light).is_distant ? distant : local) += each.power;
    const double received = distant * area;
    const double share =
        local == 0 ? 1 : (distant == 0 ? 0 : std::clamp(received / (received + local), 0.1, 0.9));
    std::vector<double> probabilities(lights.size());
    for (std::size_t i = 0; i < lights.size(); ++i) {
        probabilities[i] =
            lights[i].power *
            (traits_of(lights[i].light).is_distant ? share / distant : (1 - share) / local);
    }
    return probabilities;
}

// Distant light gets into a room through its portals. Returns the area that they show to a sky on
// average, or 0 without any, and scales each sun's power by how squarely they face it.
double weigh_through_portals(std::vector<WeighedLight>& lights) {
    constexpr float kLeastCosine = 0.1f;  // A sun may still get in through another opening.
    std::vector<Light> portals;
    double area = 0;
    for (const WeighedLight& each : lights) {
        if (each.light.kind == LightKind::portal) area += portals.emplace_back(each.light).area / 4;
    }
    for (WeighedLight& each : lights) {
        if (each.light.kind != LightKind::sun || portals.empty()) continue;
        double facing = 0;
        for (const Light& portal : portals)
            facing += portal.area * std::max(dot(portal.normal, each.light.normal), kLeastCosine);
        each.power *= facing / area;
    }
    return area;
}

// Takes the local lights out of the list, and puts the entry of their tree at its end.
std::vector<WeighedLight> replace_local_lights(std::vector<WeighedLight>& lights) {
    const auto is_distant = [](const WeighedLight& each) {
        return traits_of(each.light).is_distant;
    };
    std::vector<WeighedLight> local = std::exchange(lights, {});
    std::ranges::copy_if(local, std::back_inserter(lights), is_distant);
    std::erase_if(local, is_distant);
    if (local.empty()) return local;
    WeighedLight tree{{.kind = LightKind::tree}, 0};
    for (const WeighedLight& each : local) tree.power += each.power;
    lights.push_back(tree);
    return local;
}

}  // namespace

double emission_per_strength(const LightSpec& light) {
    if (light.type != LightSpec::Type::sun || solid_angle_of_sun(light) == 0) return 1;
    return 1 / (pi * std::pow(std::sin(light.outer_radians), 2));
}

std::shared_ptr<const LightTable> build_light_table(const SceneSnapshot& scene,
                                                    const std::vector<LightSpec>& lights,
                                                    EmissionCache& emission,
                                                    LightSampling sampling) {
    const GeometryTable& geometry = *scene.geometry;
    std::vector<WeighedLight> all = emission.list_emitters(geometry, *scene.materials);
    const std::size_t emitter_count = all.size();
    const double sky_radiance =
        average(scene.environment.color) *
        (scene.environment_map ? scene.environment_map->total_light / (4 * pi) : 1);
    double sun_irradiance = 0;
    for (const LightSpec& spec : lights) {
        const WeighedLight own = weigh(spec, geometry.origin, sky_radiance);
        all.push_back({own.light, own.power, spec.parameter, 1});
        if (spec.type == LightSpec::Type::sun) sun_irradiance += own.power;
    }
    const auto table = std::make_shared<LightTable>();
    table->features = interior_features(scene, std::span(all).first(emitter_count), lights,
                                        sky_radiance + sun_irradiance / (4 * pi));
    if (scene.environment_map) {
        Light sky{};
        sky.kind = LightKind::environment;
        all.push_back({sky, scene.environment_map->total_light * average(scene.environment.color)});
    }
    if (sampling == LightSampling::for_gradients) {
        for (const bool distant : {false, true}) raise_parameters(all, distant);
    }
    std::erase_if(all, [](const WeighedLight& each) {
        return !(each.power > 0 && std::isfinite(each.power));
    });
    const double portal_area = weigh_through_portals(all);
    const std::vector<WeighedLight> in_tree = uses(table->features, feature::light_tree)
                                                  ? replace_local_lights(all)
                                                  : std::vector<WeighedLight>();
    std::stable_partition(all.begin(), all.end(), [](const WeighedLight& each) {
        return traits_of(each.light).is_intersectable;
    });

    const std::vector<double> probabilities = probabilities_of(
        all, portal_area > 0 ? portal_area : pi * geometry.radius * geometry.radius);
    table->cdf = build_cdf(probabilities);
    table->emitter_densities.resize(geometry.emitter_slots);
    table->count = static_cast<uint32_t>(all.size());
    table->lights.reserve(all.size());
    for (std::size_t i = 0; i < all.size(); ++i) {
        Light& light = table->lights.emplace_back(all[i].light);
        if (light.area > 0) light.density = static_cast<float>(probabilities[i] / light.area);
        if (light.kind == LightKind::environment)
            table->environment_probability = static_cast<float>(probabilities[i]);
        if (light.kind == LightKind::triangle) {
            const uint32_t first = geometry.instances[light.instance].first_emitter;
            table->emitter_densities[first + light.triangle] = light.density;
        }
        if (traits_of(light).is_intersectable) ++table->intersectable;
    }
    if (!in_tree.empty()) add_light_tree(in_tree, probabilities.back(), *table, geometry);
    if (table->intersectable > 0 || (!in_tree.empty() && table->nodes[0].has_area_light != 0))
        table->features |= feature::intersectable_lights;
    return table;
}

}  // namespace raymill
