// The megakernel path tracer for the CPU, in which one thread follows a path from start to end.
#pragma once

#include "kernels/integrator/path.h"

namespace raymill {

// Traces one sample of one pixel, and returns it in the form that add_sample reads. Adds the number
// of traced rays to `rays`, and the first hit's features to `features` unless that is null.
template <bool rich = true, Levels levels = Levels::two>
RM_FUNCTION Vec4 trace_path(const SceneView& scene, const RenderParams& params, uint32_t pixel,
                            uint32_t sample, uint64_t& rays, FeatureSum* features = nullptr) {
    const Sampler sampler(params.noise_key, pixel, sample);
    const auto get_sampler = [&sampler] { return sampler; };
    const auto any_hit = [&](uint32_t number) {
        return [&, number](const Geometry& geometry, const MeshPoint& point, bool front) {
            return !rich || !scene.has_cutouts ||
                   Cutouts<decltype(get_sampler)>{scene.materials, number, get_sampler}(
                       geometry, point, front);
        };
    };
    Path path = start_path(params, sampler, pixel);
    Vec4 total{};
    for (uint32_t bounce = 0;; ++bounce) {
        const Hit hit = trace<Query::closest, levels>(scene.geometry, path.ray, kFarthest,
                                                      any_hit(ray_number(bounce, false)));
        if (bounce == 0 && features != nullptr && path.throughput.x != 0)
            features->add(features_at(scene, path.ray, hit));
        const Shading shading = shade<rich>(scene, params, sampler, bounce, hit, path);
        if (bounce == 0) total.w = shading.coverage;
        total.xyz += shading.emitted;
        const ShadowRay& shadow = shading.shadow;
        if (shading.has_shadow &&
            trace<Query::any, levels>(scene.geometry, shadow.ray, shadow.t_max,
                                      any_hit(ray_number(bounce, true)))
                    .instance == kNoInstance) {
            total.xyz += shadow.radiance;
        }
        rays += shading.has_shadow ? 2 : 1;
        if (!shading.continues) return total;
    }
}

}  // namespace raymill
