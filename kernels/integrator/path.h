// The stages of a path. The GPU runs each stage over millions of paths at a time, and the CPU runs
// them in turn on one path (see megakernel.h). The template parameter `features` must cover
// those of the scene's lighting, and those of the material that is hit.
//
// Images and gradients share these stages. They differ in the `Estimator`, which is ImageEstimator
// or GradientEstimator.
#pragma once

#include "kernels/geometry/traversal.h"
#include "kernels/integrator/emission.h"
#include "kernels/integrator/features.h"
#include "kernels/integrator/nested_solids.h"
#include "kernels/material/cutouts.h"

namespace raymill {

// Russian roulette ends only paths whose throughput is below these values: the first at a path's
// second scattering, and the other from then on. They were chosen for the least product of time and
// error, over rooms, piles and lone objects.
constexpr float kFirstRouletteThroughput = 0.25f;
constexpr float kRouletteThroughput = 0.5f;

// Gradients and RenderParams::late_roulette start at this scattering, counted from 0.
constexpr uint32_t kLateRouletteBounce = 4;

// These enumerations assign the sampler's pairs of dimensions to the decisions along a path.
enum class CameraDimension : uint32_t { pixel, lens, time = 0x7fffffff };
enum class BounceDimension : uint32_t { light = 2, direction, lobe_and_roulette };
constexpr uint32_t kPairsPerBounce = 3;

RM_FUNCTION Vec2 sample_2d(const Sampler& sampler, CameraDimension dimension) {
    return to_unit(sampler.pair(static_cast<uint32_t>(dimension)));
}

RM_FUNCTION FixedPair sample_2d(const Sampler& sampler, uint32_t bounce,
                                BounceDimension dimension) {
    return sampler.pair(bounce * kPairsPerBounce + static_cast<uint32_t>(dimension));
}

// Returns the path's time within the shutter.
template <bool moves>
RM_FUNCTION float time_of(const Sampler& sampler) {
    return moves ? sample_2d(sampler, CameraDimension::time).x : 0;
}

template <KernelFeatures features>
constexpr bool kMoves = uses(features, feature::motion);

// A walk must be a moving one exactly if its kernel has feature::motion.
template <KernelFeatures features, Levels levels = Levels::two>
constexpr Levels kLevelsWith = kMoves<features> ? Levels::moving : levels;

template <bool camera_may_move = false>
RM_FUNCTION Path start_path(const RenderParams& params, const Sampler& sampler, uint32_t pixel) {
    const Vec2 center = pixel_center(params, pixel);
    const Vec2 offset = sample_filter(params.filter, sample_2d(sampler, CameraDimension::pixel));
    const Vec2 lens =
        params.camera.aperture_radius > 0 ? sample_2d(sampler, CameraDimension::lens) : Vec2{};
    const Vec2 point = {center.x + offset.x, center.y + offset.y};
    const CameraRay start = camera_may_move && params.camera_segments != 0
                                ? camera_ray(camera_at(params.camera_keys, params.camera_segments,
                                                       time_of<true>(sampler)),
                                             point, lens)
                                : camera_ray(params.camera, point, lens);
    return {start.ray, 0, splat(start.exists ? 1 : 0), kOpenAir, empty_history()};
}

struct Shading {
    Vec3 emitted;    // The emission that the path's ray found, times the throughput.
    float coverage;  // The sample's fourth value (see add_sample). Only bounce 0 uses it.
    ShadowRay shadow;
    bool has_shadow;
    bool continues;
};

// An estimator makes the choices that do not change the expected image, and is told what happens
// at a vertex. This one spends no sample on what adds no light, and keeps no notes.
struct ImageEstimator {
    RM_FUNCTION static LobeSampling lobes_of(uint32_t /*material*/) {
        return LobeSampling::by_albedo;
    }

    RM_FUNCTION static void note_surface(const SurfaceInteraction& /*surface*/,
                                         const ShadingPoint& /*shading_point*/,
                                         Vec3 /*throughput*/) {}

    // `weight` has all the factors of `radiance` except the light, the BSDF and bump_visibility.
    RM_FUNCTION static bool needs_shadow_ray(Vec3 radiance, const LightSample& /*light*/,
                                             const BsdfValue& /*scattered*/, Vec3 /*weight*/) {
        return largest(radiance) > 0;
    }

    // Returns the factor by which the sample changes the path's throughput.
    template <class AnyBsdf>
    RM_FUNCTION static Vec3 weight_of(const BsdfSample& sample, const AnyBsdf& /*bsdf*/,
                                      float /*choice*/) {
        return sample.weight;
    }

    // Returns the probability that a path survives Russian roulette.
    RM_FUNCTION static float survival(uint32_t bounce, float strength, bool is_late) {
        if (is_late) return bounce < kLateRouletteBounce ? 1 : minimum(strength, 1.0f);
        const float scale = bounce == 1 ? 1 / kFirstRouletteThroughput : 1 / kRouletteThroughput;
        return bounce == 0 ? 1 : minimum(strength * scale, 1.0f);
    }

    RM_FUNCTION static void note_blocked_by_bump() {}
};

// One scattering event, which samples both a light and the BSDF.
template <KernelFeatures features, class AnyBsdf, class Estimator>
struct Scattering {
    const SceneView& scene;
    const SurfaceInteraction& surface;
    const ShadingPoint& shading_point;
    const Mat3& world_to_local;
    const AnyBsdf& bsdf;
    bool front;
    float distance;  // along the ray that arrived
    Estimator& estimator;

    RM_FUNCTION uint32_t receiver_normal() const {
        return pack_normal(shading_point.material.transmission > 0 ? Vec3{} : shading_point.normal);
    }

    // Samples a light and sets up its shadow ray. Returns true unless the light is an emissive
    // triangle.
    RM_FUNCTION bool sample_direct(const Path& path, FixedPair u, Shading& shading) const {
        const LightSample light =
            sample_lights<features>(scene.lights, scene.materials, scene.geometry, surface.position,
                                    u, unpack_normal(receiver_normal()), surface.time);
        const Vec3 local = world_to_local * light.direction;
        const bool transmitted = local.z < 0;
        const BsdfValue scattered = bsdf.evaluate(local);
        const float weight = light.pdf > 0 ? mis_weight(light.pdf, scattered.pdf) : 1;
        Vec3 radiance = path.throughput * scattered.value * light.weight * weight;
        if (shading_point.bumped && !transmitted) {
            radiance = radiance * bump_visibility(shading_point.normal, surface.smooth_normal,
                                                  light.direction);
        }
        Vec3 unabsorbed = splat(1);
        if (!light.distant) {
            unabsorbed = transmittance<features>(scene, medium_after(path, transmitted),
                                                 length(light.target - surface.position));
            radiance = radiance * unabsorbed;
        }
        shading.shadow = shadow_ray_to(
            light, offset_ray_origin(surface, light.direction, transmitted), radiance);
        shading.shadow.mis_weight = weight;
        shading.has_shadow = estimator.needs_shadow_ray(radiance, light, scattered,
                                                        path.throughput * unabsorbed * weight);
        return !light.from_object;
    }

    // Samples the BSDF for the path's next direction. Returns false if the path ends.
    RM_FUNCTION bool continue_path(Path& path, const Sampler& sampler, uint32_t bounce,
                                   bool late_roulette) const {
        const auto draw_choices = [&] {
            return to_unit(sample_2d(sampler, bounce, BounceDimension::lobe_and_roulette));
        };
        Vec2 choices = bsdf.has_choice() ? draw_choices() : Vec2{};
        const FixedPair u = sample_2d(sampler, bounce, BounceDimension::direction);
        const BsdfSample next = bsdf.sample(choices.x, to_unit(u));
        path.throughput = path.throughput * estimator.weight_of(next, bsdf, choices.x);
        if (next.transmitted) cross_surface(path);
        const float survival = estimator.survival(bounce, strength(path), late_roulette);
        if (survival < 1 && !bsdf.has_choice()) choices = draw_choices();
        if (!(largest(path.throughput) > 0 && choices.y < survival)) return false;
        path.throughput = path.throughput / survival;
        // Light samples pass through a pane too, so MIS goes on from the last scattering.
        if (has_feature<features>(scene, feature::panes) && next.transmitted && next.pdf == 0 &&
            scene.materials.details[surface.material].is_pane) {
            path.history.distance += distance;
        } else {
            path.pdf = next.pdf;
            path.history.distance = 0;
            path.history.receiver_normal = receiver_normal();
        }

        // The BSDF, not the geometric normal, decides on which side the ray starts. Where a shading
        // normal makes them disagree, the ray hits this surface again instead of leaking through it
        // or being lost.
        const Vec3 direction = normalize(transposed_times(world_to_local, next.direction));
        path.ray = {offset_ray_origin(surface, direction, next.transmitted), direction};

        // With probability 1 - bump_visibility, a bump blocks the ray: mirror it into the surface,
        // so that it scatters again. The random number is made from the low bytes of `u`, which
        // to_unit discards.
        const float spare = to_unit((u.x << 24) | ((u.y & 0xff) << 16));
        if (shading_point.bumped && !next.transmitted && next.pdf > 0 &&
            spare >= bump_visibility(shading_point.normal, surface.smooth_normal, direction)) {
            const float rise = maximum(dot(direction, surface.normal), 0.0f);
            path.ray = {offset_ray_origin(surface, surface.normal, false),
                        direction - surface.normal * (2 * rise)};
            path.pdf = 0;
            estimator.note_blocked_by_bump();
        }
        return true;
    }

    RM_FUNCTION void cross_surface(Path& path) const {
        if (shading_point.material.thin) return;
        if (has_feature<features>(scene, feature::nested_solids)) {
            cross_solid(path, surface.material, front);
        } else {
            path.medium = front ? surface.material : kOpenAir;
        }
    }

    RM_FUNCTION uint32_t medium_after(Path path, bool transmitted) const {
        if (transmitted) cross_surface(path);
        return path.medium;
    }

    // Returns the throughput that Russian roulette uses. Inside glass the throughput is lower by
    // ior^2, which the path regains on its way out, so that factor is removed here.
    RM_FUNCTION float strength(const Path& path) const {
        const float ior =
            path.medium == kOpenAir ? 1 : maximum(scene.materials.bases[path.medium].ior, 1.0f);
        return largest(path.throughput) * square(ior);
    }
};

// Adds the emission that the path's ray found, samples a shadow ray, and scatters the path.
template <KernelFeatures features, class Estimator = ImageEstimator>
RM_FUNCTION Shading shade(const SceneView& scene, const RenderParams& params,
                          const Sampler& sampler, uint32_t bounce, const Hit& hit, Path& path,
                          Estimator&& estimator = {}) {
    Shading shading{};
    const bool from_camera = bounce == 0;
    // The lens distortion maps no ray to this point of the image.
    if (from_camera && path.throughput.x == 0) return shading;
    const bool missed = hit.instance == kNoInstance;
    shading.emitted =
        emission_along_ray<features>(scene, path, missed ? kFarthest : hit.t, from_camera);
    shading.coverage = !missed || scene.lights.environment.visible ? 1 : 0;
    if (missed) return shading;

    path.throughput = path.throughput * transmittance<features>(scene, path.medium, hit.t);
    const bool front = hit.front != 0;
    const Vec3 wo = -path.ray.direction;
    const SurfaceInteraction surface = surface_at<kMoves<features>>(
        scene.geometry, path.ray, hit, time_of<kMoves<features>>(sampler));
    ShadingPoint shading_point = shading_point_at<features>(scene, surface, wo, front, from_camera);
    if (has_feature<features>(scene, feature::nested_solids))
        relate_indices(scene.materials, path, surface.material, front, shading_point);
    estimator.note_surface(surface, shading_point, path.throughput);
    shading.emitted += emission_at<features>(scene, shading_point.material, surface, path, hit);
    if (shading_point.catches) shading.coverage = -1e-30f;
    if (bounce == params.bounces || shading_point.absorbs) return shading;
    if (uses(features, feature::nested_solids) && shading_point.is_absent) {
        cross_solid(path, surface.material, front);
        path.ray.origin = offset_ray_origin(surface, path.ray.direction, true);
        path.history.distance += hit.t;
        if (!has_feature<features>(scene, feature::panes) ||
            !scene.materials.details[surface.material].is_pane)
            path.pdf = 0;
        shading.continues = true;
        return shading;
    }

    const Mat3 world_to_local = basis_around(shading_point.normal);
    const auto bsdf = make_bsdf<features>(shading_point, reflectance_of(shading_point.material),
                                          scene.materials, world_to_local, world_to_local * wo,
                                          front, estimator.lobes_of(surface.material));
    const Scattering<features, decltype(bsdf), Estimator> scattering{
        scene, surface, shading_point, world_to_local, bsdf, front, hit.t, estimator};
    const bool sampled_external_light =
        scene.lights.count != 0 && bsdf.has_spread() &&
        scattering.sample_direct(path, sample_2d(sampler, bounce, BounceDimension::light), shading);
    shading.continues = scattering.continue_path(path, sampler, bounce, params.late_roulette);

    // For a shadow catcher, record the light that the same two rays would bring if there were no
    // objects.
    if (shading_point.catches) {
        if (sampled_external_light && shading.has_shadow)
            shading.coverage -= average(shading.shadow.radiance);
        if (shading.continues)
            shading.coverage -=
                average(emission_along_ray<features>(scene, path, kFarthest, false));
    }
    return shading;
}

}  // namespace raymill
