// Choosing a light, and a point on it, for next-event estimation.
//
// A sky of one colour is not among the choices: the BSDF's own samples already follow it exactly.
#pragma once

#include "kernels/geometry/ray.h"
#include "kernels/lights/environment.h"
#include "kernels/material/material.h"

namespace raymill {

enum class LightKind : uint32_t { point, triangle, environment };

struct alignas(16) Light {
    Vec3 position;  // of a point light, or of a triangle's first corner
    LightKind kind;
    Vec3 ab;
    float area;
    Vec3 ac;
    float clearance;  // as in Surface, for the whole triangle
    Vec3 normal;
    float density;  // emitter_density of its material
    Vec3 emission;  // radiance, or a point light's intensity
    bool double_sided;
};

struct Lights {
    const Light* lights;
    const uint32_t* starts;  // for pick()
    uint32_t count;
    float chance_per_power;
    float environment_chance;
    Environment environment;
};

// The probability per unit area that a point on an emitter with this material is sampled.
RM_FUNCTION float emitter_density(const Lights& lights, const Material& material) {
    return emitted_power(material) * lights.chance_per_power;
}

struct LightSample {
    Vec3 direction;  // unit length
    Vec3 weight;     // arriving light over the probability of this sample; zero if there is none
    float pdf;       // in solid angle, for MIS; 0 if no BSDF sample can find the light
    Vec3 target;     // where the shadow ray ends, unless the light is distant
    bool distant;
};

RM_FUNCTION LightSample sample_emitter(const Light& light, Vec3 from, Vec2 u) {
    const Vec2 weights = sample_triangle(u);
    const Vec3 point = light.position + multiply_add(light.ab, weights.x, light.ac * weights.y);
    const Vec3 span = point - from;
    const float distance_squared = dot(span, span);
    const Vec3 direction = span * inverse_sqrt(distance_squared);
    const float facing = -dot(direction, light.normal);
    const float cosine = light.double_sided ? fabsf(facing) : facing;
    if (!(cosine > 0)) return {};

    const float clearance =
        light.clearance + 8 * kRoundoff * dot(absolute(light.normal), absolute(span));
    return {direction, light.emission * (light.area * cosine / distance_squared),
            light.density * distance_squared / cosine,
            multiply_add(light.normal, copysignf(clearance, facing), point), false};
}

RM_FUNCTION LightSample sample_lights(const Lights& lights, Vec3 from, FixedPair u) {
    const Pick chosen = pick(lights.starts, lights.count, u.x);
    const Light light = load_constant(lights.lights + chosen.index);
    u.x = chosen.remainder;

    LightSample sample{};
    if (light.kind == LightKind::triangle) {
        sample = sample_emitter(light, from, to_unit(u));
    } else if (light.kind == LightKind::point) {
        const Vec3 span = light.position - from;
        const float distance_squared = dot(span, span);
        if (!(distance_squared > 0)) return {};
        sample = {normalize(span), light.emission / distance_squared, 0, light.position, false};
    } else {
        const EnvironmentLight sky = sample_environment(lights.environment, u);
        sample = {
            sky.direction, sky.radiance / sky.pdf, sky.pdf * lights.environment_chance, {}, true};
    }
    sample.weight = sample.weight / chosen.probability;
    return sample;
}

// A shadow ray is clear if it meets nothing up to this t.
constexpr float kShadowEnd = 1 - 32 * kRoundoff;

struct ShadowRay {
    Ray ray;
    float t_max;
    Vec3 radiance;  // what the path gains if the ray is clear
};

RM_FUNCTION ShadowRay shadow_ray_to(const LightSample& sample, Vec3 origin, Vec3 radiance) {
    if (sample.distant) return {{origin, sample.direction}, kFarthest, radiance};
    return {{origin, sample.target - origin}, kShadowEnd, radiance};
}

}  // namespace raymill
