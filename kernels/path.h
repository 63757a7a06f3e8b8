// The stages of a path. The GPU runs each over millions of paths at a time; the CPU runs them in
// turn on one path, in trace_path.
#pragma once

#include "kernels/geometry/surface.h"
#include "kernels/geometry/traversal.h"
#include "kernels/material/bsdf.h"
#include "kernels/scene.h"

namespace raymill {

// Russian roulette may end a path at this scattering (counted from 0) and later ones.
constexpr uint32_t kFirstRouletteBounce = 4;

// Which of the sampler's pairs serves what. Pair 0 is the point in the pixel.
enum class Decision : uint32_t { light = 1, direction, lobe_and_roulette };
constexpr uint32_t kPairsPerBounce = 3;

RM_FUNCTION FixedPair decide(const Sampler& sampler, uint32_t bounce, Decision decision) {
    return sampler.pair(bounce * kPairsPerBounce + static_cast<uint32_t>(decision));
}

struct Path {
    Ray ray;    // of unit direction
    float pdf;  // of that direction in solid angle; 0 if no light sample competes with it
    Vec3 throughput;
    float eta_squared;  // undoes refraction's part in the throughput, for roulette
};

RM_FUNCTION Path start_path(const Shot& shot, const Sampler& sampler, uint32_t pixel) {
    const Vec2 u = to_unit(sampler.pair(0));
    const uint32_t row = pixel / shot.width;
    const uint32_t column = pixel - row * shot.width;
    const Vec2 point = {static_cast<float>(column) + u.x, static_cast<float>(row) + u.y};
    return {camera_ray(shot.camera, point), 0, splat(1), 1};
}

struct Shading {
    Vec3 emitted;    // what the path gains from the surface or sky that it met
    float coverage;  // the sample's alpha; meaningful at bounce 0
    ShadowRay shadow;
    bool has_shadow;
    bool continues;
};

RM_FUNCTION float weight_against_lights(const Path& path, float light_pdf) {
    return path.pdf > 0 ? mis_weight(path.pdf, light_pdf) : 1;
}

RM_FUNCTION Shading shade_miss(const Lights& lights, const Path& path, uint32_t bounce) {
    Shading shading{};
    if (bounce == 0 && !lights.environment.visible) return shading;
    const EnvironmentLight sky = environment_towards(lights.environment, path.ray.direction);
    shading.emitted = path.throughput * sky.radiance *
                      weight_against_lights(path, sky.pdf * lights.environment_chance);
    shading.coverage = 1;
    return shading;
}

RM_FUNCTION Vec3 emission_at(const Lights& lights, const Material& material, const Surface& surface,
                             const Path& path, const Hit& hit) {
    if (largest(material.emission) == 0 || (hit.front == 0 && !material.double_sided)) return {};
    const float cosine = maximum(fabsf(dot(surface.normal, path.ray.direction)), 1e-12f);
    const float light_pdf = emitter_density(lights, material) * square(hit.t) / cosine;
    return path.throughput * material.emission * weight_against_lights(path, light_pdf);
}

// Takes in the light at the end of the path's ray, aims a shadow ray, and scatters the path.
RM_FUNCTION Shading shade(const SceneView& scene, const Shot& shot, const Sampler& sampler,
                          uint32_t bounce, const Hit& hit, Path& path) {
    if (hit.instance == kNoInstance) return shade_miss(scene.lights, path, bounce);

    const Surface surface = surface_at(scene.geometry, path.ray, hit);
    const Material material = load_constant(scene.materials + surface.material);
    Shading shading{};
    shading.coverage = 1;
    shading.emitted = emission_at(scene.lights, material, surface, path, hit);
    if (bounce == shot.bounces) return shading;

    const Mat3 world_to_local = basis_around(surface.shading_normal);
    const Bsdf bsdf(material, scene.albedo_tables, world_to_local * -path.ray.direction,
                    hit.front != 0);

    if (scene.lights.count != 0 && bsdf.has_spread()) {
        const LightSample light =
            sample_lights(scene.lights, surface.position, decide(sampler, bounce, Decision::light));
        const Vec3 local = world_to_local * light.direction;
        const BsdfValue scattered = bsdf.evaluate(local);
        const float weight = light.pdf > 0 ? mis_weight(light.pdf, scattered.pdf) : 1;
        const Vec3 radiance = path.throughput * scattered.value * light.weight * weight;
        shading.shadow = shadow_ray_to(light, departure_point(surface, local.z < 0), radiance);
        shading.has_shadow = largest(radiance) > 0;
    }

    const bool roulette = bounce >= kFirstRouletteBounce;
    const Vec2 choices = roulette || bsdf.has_choice()
                             ? to_unit(decide(sampler, bounce, Decision::lobe_and_roulette))
                             : Vec2{};
    const BsdfSample next =
        bsdf.sample(choices.x, to_unit(decide(sampler, bounce, Decision::direction)));
    path.throughput = path.throughput * next.weight;
    path.eta_squared *= square(next.eta);
    const float strength = largest(path.throughput) * path.eta_squared;
    const float survival = roulette ? minimum(strength, 1.0f) : 1;
    if (!(strength > 0 && choices.y < survival)) return shading;

    // The side is the BSDF's, not the triangle's. Where a shading normal makes them disagree, the
    // ray meets this surface again instead of leaking through it or being lost.
    path.ray = {departure_point(surface, next.direction.z < 0),
                normalize(transposed_times(world_to_local, next.direction))};
    path.throughput = path.throughput / survival;
    path.pdf = next.pdf;
    shading.continues = true;
    return shading;
}

// One sample of one pixel: its radiance and coverage.
RM_FUNCTION Vec4 trace_path(const SceneView& scene, const Shot& shot, uint32_t pixel,
                            uint32_t sample) {
    const Sampler sampler(shot.noise_key, pixel, sample);
    Path path = start_path(shot, sampler, pixel);
    Vec4 total{};
    for (uint32_t bounce = 0;; ++bounce) {
        const Hit hit = trace<Query::closest>(scene.geometry, path.ray, kFarthest);
        const Shading shading = shade(scene, shot, sampler, bounce, hit, path);
        if (bounce == 0) total.w = shading.coverage;
        total.xyz += shading.emitted;
        const ShadowRay& shadow = shading.shadow;
        if (shading.has_shadow &&
            trace<Query::any>(scene.geometry, shadow.ray, shadow.t_max).instance == kNoInstance) {
            total.xyz += shadow.radiance;
        }
        if (!shading.continues) return total;
    }
}

}  // namespace raymill
