// Chooses a light, and a point on it, for next-event estimation.
//
// An environment of one colour is never chosen, because BSDF sampling is already optimal for it.
#pragma once

#include "kernels/lights/environment.h"
#include "kernels/lights/light.h"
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
};

// Returns the probability per unit area that light sampling picks a point of the hit triangle, or 0
// if the triangle is not in the light table.
RM_FUNCTION float emitter_density(const Lights& lights, const Geometry& geometry, const Hit& hit) {
    const Instance& instance = geometry.instances[hit.instance];
    if (instance.first_emitter == kNoEmitters) return 0;
    return lights.emitter_densities[instance.first_emitter + original_of(instance, hit.triangle)];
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

template <KernelFeatures features>
RM_FUNCTION LightSample sample_lights(const Lights& lights, const Materials& materials,
                                      const Geometry& geometry, Vec3 from, FixedPair u) {
    constexpr bool kHasIntersectable = uses(features, feature::intersectable_lights);
    const DiscreteSample chosen = sample_discrete(lights.cdf, lights.count, u.x);
    Light light = load_constant(lights.lights + chosen.index);
    u.x = chosen.remainder;

    LightSample sample{};
    switch (light.kind) {
        case LightKind::triangle:
        case LightKind::area: {
            const Vec2 point = kHasIntersectable && light.kind == LightKind::area
                                   ? to_unit(u)
                                   : sample_triangle(to_unit(u));
            if (uses(features, feature::textured_emitters) && light.textured)
                light.emission = textured_emission(materials, geometry, light, point);
            sample = sample_flat(light, from, point);
            sample.point = point_on(light, point);
            break;
        }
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
    return sample;
}

// A shadow ray is unoccluded if it hits nothing up to this t.
constexpr float kShadowEnd = 1 - 32 * kRoundoff;

struct ShadowRay {
    Ray ray;
    float t_max;
    Vec3 radiance;  // The path's contribution if the ray is unoccluded.
};

RM_FUNCTION ShadowRay shadow_ray_to(const LightSample& sample, Vec3 origin, Vec3 radiance) {
    if (sample.distant) return {{origin, sample.direction}, kFarthest, radiance};
    return {{origin, sample.target - origin}, kShadowEnd, radiance};
}

}  // namespace raymill
