// The megakernel path tracer for the CPU, in which one thread follows a path from start to end.
#pragma once

#include "kernels/integrator/panes.h"

namespace raymill {

// Returns the any-hit test for one of a path's rays, which has this ray_number.
template <KernelFeatures features>
RM_FUNCTION auto any_hit_in_path(const SceneView& scene, const Sampler& sampler, uint32_t number) {
    return
        [&scene, &sampler, number](const Geometry& geometry, const MeshPoint& point, bool front) {
            const auto get_sampler = [&sampler] { return sampler; };
            return !uses(features & scene.features, feature::cutouts) ||
                   any_hit_test<true>(scene.materials, number, get_sampler)(geometry, point, front);
        };
}

template <KernelFeatures features, Levels levels = Levels::two>
RM_FUNCTION Hit next_hit(const SceneView& scene, const Sampler& sampler, uint32_t bounce,
                         const Path& path) {
    return trace<Query::closest, kLevelsWith<features, levels>>(
        scene.geometry, path.ray, kFarthest,
        any_hit_in_path<features>(scene, sampler, ray_number(bounce, false)),
        time_of<kMoves<features>>(sampler));
}

struct Visibility {
    bool is_lit;  // Nothing but panes is in the way.
    Vec3 factor;  // on the shadow ray's radiance
};

// `bounce` is that of the vertex, and `bounces` the most that a path may have.
template <KernelFeatures features, Levels levels = Levels::two>
RM_FUNCTION Visibility visibility_of(const SceneView& scene, const Sampler& sampler,
                                     uint32_t bounce, uint32_t bounces, const ShadowRay& shadow) {
    const auto stops = any_hit_in_path<features>(scene, sampler, ray_number(bounce, true));
    bool meets_pane = false;
    const auto blocks = [&](const Geometry& geometry, const MeshPoint& point, bool front) {
        if (!stops(geometry, point, front)) return false;
        if (!has_feature<features>(scene, feature::panes) || !is_pane(scene, point)) return true;
        meets_pane = true;
        return false;
    };
    const float time = time_of<kMoves<features>>(sampler);
    const Hit hit = trace<Query::any, kLevelsWith<features, levels>>(scene.geometry, shadow.ray,
                                                                     shadow.t_max, blocks, time);
    if (hit.instance != kNoInstance) return {};
    if constexpr (uses(features, feature::panes)) {
        if (meets_pane)
            return {true, through_panes<kMoves<features>>(scene, shadow, stops, bounces - bounce, 0,
                                                          time)};
    }
    return {true, splat(1)};
}

// Follows a path from its hit at `first_bounce` to its end. Returns its radiance, and the coverage
// if that is the first hit. Adds the number of its rays to `rays`.
template <KernelFeatures features, Levels levels>
RM_FUNCTION Vec4 follow_from(const SceneView& scene, const RenderParams& params,
                             const Sampler& sampler, uint32_t first_bounce, Path path, Hit hit,
                             uint64_t& rays) {
    Vec4 total{};
    for (uint32_t bounce = first_bounce;; ++bounce) {
        const Shading shading = shade<features>(scene, params, sampler, bounce, hit, path);
        if (bounce == 0) total.w = shading.coverage;
        total.xyz += shading.emitted;
        if (shading.has_shadow) {
            const Visibility light = visibility_of<features, levels>(
                scene, sampler, bounce, params.bounces, shading.shadow);
            if (light.is_lit) total.xyz += shading.shadow.radiance * light.factor;
        }
        rays += shading.has_shadow ? 2 : 1;
        if (!shading.continues) return total;
        hit = next_hit<features, levels>(scene, sampler, bounce + 1, path);
    }
}

template <bool moves>
RM_FUNCTION void add_features_of(const SceneView& scene, const Sampler& sampler, const Path& path,
                                 const Hit& hit, FeatureSum* sums) {
    if (sums != nullptr && path.throughput.x != 0)
        sums->add(features_at<moves>(scene, path.ray, hit, time_of<moves>(sampler)));
}

// Follows a path from the hit of its camera ray, and returns its sample in the form that add_sample
// reads. Adds the number of its rays to `rays`, and the hit's features to `sums` unless that is
// null.
template <KernelFeatures features = feature::all, Levels levels = Levels::two>
RM_FUNCTION Vec4 follow_path(const SceneView& scene, const RenderParams& params,
                             const Sampler& sampler, Path path, Hit hit, uint64_t& rays,
                             FeatureSum* sums) {
    add_features_of<kMoves<features>>(scene, sampler, path, hit, sums);
    return follow_from<features, levels>(scene, params, sampler, 0, path, hit, rays);
}

}  // namespace raymill
