// The megakernel path tracer for the CPU, in which one thread follows a path from start to end.
#pragma once

#include "kernels/integrator/path.h"

namespace raymill {

// Traces one of a path's rays, which has this ray_number.
template <Query query, bool rich, Levels levels = Levels::two>
RM_FUNCTION Hit trace_in_path(const SceneView& scene, const Sampler& sampler, uint32_t number,
                              const Ray& ray, float t_max) {
    const auto get_sampler = [&sampler] { return sampler; };
    const auto any_hit = [&](const Geometry& geometry, const MeshPoint& point, bool front) {
        return !rich || !scene.has_cutouts ||
               Cutouts<decltype(get_sampler)>{scene.materials, number, get_sampler}(geometry, point,
                                                                                    front);
    };
    return trace<query, levels>(scene.geometry, ray, t_max, any_hit);
}

template <bool rich, Levels levels = Levels::two>
RM_FUNCTION Hit next_hit(const SceneView& scene, const Sampler& sampler, uint32_t bounce,
                         const Path& path) {
    return trace_in_path<Query::closest, rich, levels>(scene, sampler, ray_number(bounce, false),
                                                       path.ray, kFarthest);
}

template <bool rich, Levels levels = Levels::two>
RM_FUNCTION bool is_unoccluded(const SceneView& scene, const Sampler& sampler, uint32_t bounce,
                               const ShadowRay& shadow) {
    return trace_in_path<Query::any, rich, levels>(scene, sampler, ray_number(bounce, true),
                                                   shadow.ray, shadow.t_max)
               .instance == kNoInstance;
}

// Traces one sample of one pixel, and returns it in the form that add_sample reads. Adds the number
// of traced rays to `rays`, and the first hit's features to `features` unless that is null.
template <bool rich = true, Levels levels = Levels::two>
RM_FUNCTION Vec4 trace_path(const SceneView& scene, const RenderParams& params, uint32_t pixel,
                            uint32_t sample, uint64_t& rays, FeatureSum* features = nullptr) {
    const Sampler sampler(params.noise_key, pixel, sample);
    Path path = start_path(params, sampler, pixel);
    Vec4 total{};
    for (uint32_t bounce = 0;; ++bounce) {
        const Hit hit = next_hit<rich, levels>(scene, sampler, bounce, path);
        if (bounce == 0 && features != nullptr && path.throughput.x != 0)
            features->add(features_at(scene, path.ray, hit));
        const Shading shading = shade<rich>(scene, params, sampler, bounce, hit, path);
        if (bounce == 0) total.w = shading.coverage;
        total.xyz += shading.emitted;
        if (shading.has_shadow &&
            is_unoccluded<rich, levels>(scene, sampler, bounce, shading.shadow))
            total.xyz += shading.shadow.radiance;
        rays += shading.has_shadow ? 2 : 1;
        if (!shading.continues) return total;
    }
}

}  // namespace raymill
