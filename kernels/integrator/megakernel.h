// The megakernel path tracer for the CPU, in which one thread follows a path from start to end.
#pragma once

#include "kernels/integrator/path.h"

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
    return trace<Query::closest, levels>(
        scene.geometry, path.ray, kFarthest,
        any_hit_in_path<features>(scene, sampler, ray_number(bounce, false)));
}

template <KernelFeatures features, Levels levels = Levels::two>
RM_FUNCTION bool is_unoccluded(const SceneView& scene, const Sampler& sampler, uint32_t bounce,
                               const ShadowRay& shadow) {
    return trace<Query::any, levels>(
               scene.geometry, shadow.ray, shadow.t_max,
               any_hit_in_path<features>(scene, sampler, ray_number(bounce, true)))
               .instance == kNoInstance;
}

// Follows a path from the hit of its camera ray, and returns its sample in the form that add_sample
// reads. Adds the number of its rays to `rays`, and the hit's features to `sums` unless that is
// null.
template <KernelFeatures features = feature::all, Levels levels = Levels::two>
RM_FUNCTION Vec4 follow_path(const SceneView& scene, const RenderParams& params,
                             const Sampler& sampler, Path path, Hit hit, uint64_t& rays,
                             FeatureSum* sums) {
    if (sums != nullptr && path.throughput.x != 0) sums->add(features_at(scene, path.ray, hit));
    Vec4 total{};
    for (uint32_t bounce = 0;; ++bounce) {
        const Shading shading = shade<features>(scene, params, sampler, bounce, hit, path);
        if (bounce == 0) total.w = shading.coverage;
        total.xyz += shading.emitted;
        if (shading.has_shadow &&
            is_unoccluded<features, levels>(scene, sampler, bounce, shading.shadow))
            total.xyz += shading.shadow.radiance;
        rays += shading.has_shadow ? 2 : 1;
        if (!shading.continues) return total;
        hit = next_hit<features, levels>(scene, sampler, bounce + 1, path);
    }
}

}  // namespace raymill
