// Chooses a light, and a point on it, for next-event estimation.
//
// An environment of one colour is never chosen, because BSDF sampling is already optimal for it,
// unless it shines through portals.
#pragma once

#include "kernels/lights/environment.h"
#include "kernels/lights/light_tree.h"
#include "kernels/material/lookup.h"

namespace raymill {

struct Lights {
    const Light* lights;
    const uint32_t* cdf;  // for sample_discrete()
    uint32_t count;
    // The number of area lights and suns, which come first in `lights`.
    uint32_t intersectable_count;
    const float* emitter_densities;  // Light::density by triangle; see Instance::first_emitter
    float environment_probability;
    Environment environment;

    // With a tree, `count` covers just the distant lights and an entry for the tree. The leaves'
    // lights and their CDFs follow, and Light::density leaves out the probability of the leaf.
    const LightNode* nodes;
    const uint32_t* emitter_leaves;  // like `emitter_densities`
};

template <KernelFeatures features>
RM_FUNCTION bool has_tree(const Lights& lights) {
    return uses(features, feature::light_tree) && lights.nodes != nullptr;
}

// Returns the solid-angle density with which the portals give this direction.
RM_FUNCTION float portal_pdf(const Lights& lights, const Receiver& receiver, Vec3 direction) {
    const Ray ray{receiver.position, direction};
    float pdf = 0;
    for_each_crossed<LightKind::portal>(
        lights.nodes, ray, kFarthest, [&](uint32_t leaf, uint32_t light) {
            const float own =
                intersect_area(load_constant(lights.lights + light), ray, kFarthest).pdf;
            if (own > 0) pdf += own * leaf_probability(lights.nodes, leaf, receiver);
        });
    return pdf;
}

// The hit's instance must have emitters.
RM_FUNCTION uint32_t emitter_slot(const Geometry& geometry, const Hit& hit) {
    const Instance& instance = geometry.instances[hit.instance];
    return instance.first_emitter + original_of(instance, hit.triangle);
}

// Returns the probability per unit area that light sampling picks a point of the hit triangle, or 0
// if the triangle is not in the light table.
RM_FUNCTION float emitter_density(const Lights& lights, const Geometry& geometry, const Hit& hit) {
    if (geometry.instances[hit.instance].first_emitter == kNoEmitters) return 0;
    return lights.emitter_densities[emitter_slot(geometry, hit)];
}

RM_FUNCTION MeshPoint point_on(const Light& triangle, Vec2 ab_and_ac) {
    return {triangle.instance,
            triangle.triangle,
            {1 - ab_and_ac.x - ab_and_ac.y, ab_and_ac.x, ab_and_ac.y}};
}

// Returns a triangle's emission at a point. The emission is scaled by the opacity, because a ray
// hits the triangle there only with that probability.
RM_FUNCTION Vec3 textured_emission(const Materials& materials, const Geometry& geometry,
                                   const Light& light, Vec2 ab_and_ac) {
    const MaterialLookup lookup(materials, geometry, point_on(light, ab_and_ac));
    return lookup.emission() * lookup.opacity();
}

// The map's own samples and those through portals are one mixture, so a sample of either is
// divided by the density of both. `least_pdf` guards against rounding at a portal's edge.
RM_FUNCTION LightSample sky_sample(const Lights& lights, const Receiver& receiver,
                                   const EnvironmentLight& sky, float least_pdf) {
    const float pdf = maximum(
        sky.pdf * lights.environment_probability + portal_pdf(lights, receiver, sky.direction),
        least_pdf);
    if (!(pdf > 0)) return {};
    return {sky.direction, sky.radiance / pdf,    pdf, {}, true, false,
            1 / pdf,       LightKind::environment};
}

// `normal` is that of a Receiver.
template <KernelFeatures features>
RM_FUNCTION LightSample sample_lights(const Lights& lights, const Materials& materials,
                                      const Geometry& geometry, Vec3 from, FixedPair u,
                                      Vec3 normal = {}, float time = 0) {
    constexpr bool kHasIntersectable = uses(features, feature::intersectable_lights);
    DiscreteSample chosen = sample_discrete(lights.cdf, lights.count, u.x);
    Light light = load_constant(lights.lights + chosen.index);
    u.x = chosen.remainder;
    if (has_tree<features>(lights)) {
        const Receiver receiver{from, normal};
        if (light.kind == LightKind::environment)
            return sky_sample(lights, receiver, sample_environment(lights.environment, u), 0);
        if (light.kind == LightKind::tree) {
            const LeafSample leaf = sample_leaf(lights.nodes, receiver, u);
            if (!(leaf.probability > 0)) return {};
            const DiscreteSample within =
                sample_discrete(lights.cdf + leaf.first_light, leaf.light_count, leaf.remainder);
            chosen.index = leaf.first_light + within.index;
            light = load_constant(lights.lights + chosen.index);
            light.density *= leaf.probability;
            chosen.probability *= leaf.probability * within.probability;
            u.x = within.remainder;
        }
        if (light.kind == LightKind::portal) {
            const LightSample through = sample_flat(light, from, to_unit(u));
            if (!(through.pdf > 0)) return {};
            return sky_sample(lights, receiver,
                              environment_towards(lights.environment, through.direction),
                              through.pdf);
        }
    }

    LightSample sample{};
    switch (light.kind) {
        case LightKind::triangle:
        case LightKind::area: {
            const Vec2 point = kHasIntersectable && light.kind == LightKind::area
                                   ? to_unit(u)
                                   : sample_triangle(to_unit(u));
            if (uses(features, feature::motion) && light.kind == LightKind::triangle)
                move_triangle(light, geometry, time);
            if (uses(features, feature::textured_emitters) && light.textured)
                light.emission = textured_emission(materials, geometry, light, point);
            sample = sample_flat(light, from, point);
            sample.point = point_on(light, point);
            break;
        }
        case LightKind::portal:
        case LightKind::tree:  // A scene with either has been dealt with above.
        case LightKind::point:
            sample = sample_point(light, from);
            break;
        case LightKind::sun:
            if (kHasIntersectable) sample = sample_sun(light, to_unit(u));
            break;
        case LightKind::environment: {
            const EnvironmentLight sky = sample_environment(lights.environment, u);
            if (!(sky.pdf > 0)) return {};
            sample = {sky.direction,
                      sky.radiance / sky.pdf,
                      sky.pdf * lights.environment_probability,
                      {},
                      true,
                      false,
                      1 / sky.pdf};
            break;
        }
    }
    sample.weight = sample.weight / chosen.probability;
    sample.scale /= chosen.probability;
    sample.kind = light.kind;
    sample.parameter = light.parameter;
    sample.light = chosen.index;
    return sample;
}

// A shadow ray is unoccluded if it hits nothing up to this t.
constexpr float kShadowEnd = 1 - 32 * kRoundoff;

struct ShadowRay {
    Ray ray;
    float t_max;
    Vec3 radiance;     // The path's contribution if the ray is unoccluded.
    float mis_weight;  // This factor of `radiance` is kept only with feature::panes.
};

RM_FUNCTION ShadowRay shadow_ray_to(const LightSample& sample, Vec3 origin, Vec3 radiance) {
    if (sample.distant) return {{origin, sample.direction}, kFarthest, radiance};
    return {{origin, sample.target - origin}, kShadowEnd, radiance};
}

}  // namespace raymill
