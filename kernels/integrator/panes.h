// Shadow rays that pass through smooth glass. A thin sheet does not bend light, so this is exact
// for it. For a solid it leaves out the refraction.
#pragma once

#include "kernels/integrator/path.h"

namespace raymill {

// A shadow ray that meets more panes than this is blocked.
constexpr uint32_t kMostPanes = 32;

RM_FUNCTION bool is_pane(const SceneView& scene, const MeshPoint& point) {
    const uint32_t material = material_of(scene.geometry.instances[point.instance], point.triangle);
    return scene.materials.details[material].is_pane;
}

struct PaneCrossing {
    SurfaceInteraction surface;
    ShadingPoint point;
    Vec3 wo;
    bool front;

    // Returns the share of the light that goes straight through. Both faces of a solid are taken at
    // the angle outside it, which is exact for a slab. The change of radiance within it cancels.
    template <class Real>
    RM_FUNCTION VectorOf<Real> transmittance(const Materials& materials,
                                             const Reflectance<Real>& reflectance,
                                             LobeSampling lobes) const {
        if (!(point.material.roughness < kSmoothRoughness)) return {};
        const Mat3 world_to_local = basis_around(point.normal);
        const auto bsdf = make_bsdf<feature::all_but_interiors, Real>(
            point, reflectance, materials, world_to_local, world_to_local * wo, true, lobes);
        return bsdf.evaluate_delta(1, true).value *
               (point.material.thin ? 1 : square(maximum(point.material.ior, 1.001f)));
    }
};

// Visits the panes along a shadow ray in their order, each with the share of the light that the
// solid before it does not absorb. `stops` is the ray's any-hit test. Returns the number of panes.
template <bool moves = false, class AnyHit, class Visit>
RM_FUNCTION uint32_t for_each_pane(const SceneView& scene, const ShadowRay& shadow,
                                   const AnyHit& stops, const Visit& visit, float time = 0) {
    constexpr KernelFeatures kFeatures = feature::all_but_interiors | (moves ? feature::motion : 0);
    const auto stops_at_pane = [&](const Geometry& geometry, const MeshPoint& point, bool front) {
        return is_pane(scene, point) && stops(geometry, point, front);
    };
    const Vec3 target = shadow.ray.origin + shadow.ray.direction;
    const Vec3 wo = -normalize(shadow.ray.direction);
    Ray ray = shadow.ray;
    bool is_in_solid = false;
    uint32_t count = 0;
    RM_KEEP_LOOP
    for (; count <= kMostPanes; ++count) {
        const Hit hit = trace<Query::closest, kLevelsWith<kFeatures>>(
            scene.geometry, ray, shadow.t_max, stops_at_pane, time);
        if (hit.instance == kNoInstance) break;
        const bool front = hit.front != 0;
        const SurfaceInteraction surface = surface_at<moves>(scene.geometry, ray, hit, time);
        const PaneCrossing pane{
            surface, shading_point_at<kFeatures>(scene, surface, wo, front, false), wo, front};
        Vec3 unabsorbed = splat(1);
        if (is_in_solid && !front) {
            // The refracted ray is steeper than this one, and so shorter.
            const float cosine = fabsf(dot(wo, surface.normal));
            const float refracted = safe_sqrt(
                1 - (1 - square(cosine)) / square(maximum(pane.point.material.ior, 1.001f)));
            unabsorbed = transmittance<feature::absorption>(
                scene, surface.material,
                length(surface.position - ray.origin) * cosine / refracted);
        }
        is_in_solid = front && !pane.point.material.thin;
        visit(pane, unabsorbed);
        ray.origin = offset_ray_origin(surface, -wo, true);
        if (shadow.t_max == kFarthest) continue;
        ray.direction = target - ray.origin;
        if (!(dot(ray.direction, wo) < 0)) return count + 1;
    }
    return count;
}

// Returns the factor by which panes change a shadow ray's radiance. No channel of a pane counts as
// less than `least`.
//
// A path takes a bounce for each pane. If it has too few left to reach the light, the light's
// sample is the only one, and loses its MIS weight.
template <bool moves = false, class AnyHit>
RM_FUNCTION Vec3 through_panes(const SceneView& scene, const ShadowRay& shadow, const AnyHit& stops,
                               uint32_t bounces_left, float least = 0, float time = 0) {
    Vec3 factor = splat(1);
    const auto pass = [&](const PaneCrossing& pane, Vec3 unabsorbed) {
        const Vec3 own = pane.transmittance(scene.materials, reflectance_of(pane.point.material),
                                            LobeSampling::with_black_lobes);
        factor = factor * maximum(own, splat(least)) * unabsorbed;
    };
    const uint32_t count = for_each_pane<moves>(scene, shadow, stops, pass, time);
    if (count > kMostPanes) return {};
    return count >= bounces_left ? factor / maximum(shadow.mis_weight, 1e-20f) : factor;
}

}  // namespace raymill
