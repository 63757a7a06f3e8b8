// A shading point holds the material's values at a hit, and the normals to shade with.
#pragma once

#include "kernels/geometry/shading_normal.h"
#include "kernels/integrator/scene_view.h"
#include "kernels/material/layered_bsdf.h"

namespace raymill {

struct ShadingPoint {
    Material material;
    Layers layers;
    Vec3 normal;
    Vec3 coat_normal;
    bool bumped;   // `normal` comes from a normal map.
    bool absorbs;  // The surface scatters no light.
    bool catches;  // A camera ray hit a shadow catcher.

    // These are set only among nested solids, where `material.ior` is a ratio of two indices.
    bool is_inverted;  // The solid's index is the lower one.
    bool is_absent;    // The surface lies within a solid that was entered later.
};

template <KernelFeatures features>
RM_FUNCTION ShadingPoint shading_point_at(const SceneView& scene, const SurfaceInteraction& surface,
                                          Vec3 wo, bool front, bool from_camera) {
    ShadingPoint shading_point{};
    shading_point.normal = surface.smooth_normal;
    shading_point.coat_normal = surface.smooth_normal;
    if constexpr (uses(features, feature::textures)) {
        const MaterialLookup lookup(scene.materials, scene.geometry, surface.point);
        const MaterialDetail& detail = lookup.detail();
        const auto mapped = [&](Property slot, const NormalMapAxes& axes) {
            return apply_normal_map(instance_at<uses(features, feature::motion)>(
                                        scene.geometry, surface.point.instance, surface.time),
                                    surface, lookup.tangent_normal(slot, axes), front);
        };
        constexpr bool kMayBeUnshaded = uses(features, feature::unshaded);
        if (kMayBeUnshaded && detail.shadow_catcher && from_camera) {
            shading_point.material.base_color = splat(1);
            shading_point.catches = true;
        } else if (kMayBeUnshaded && detail.unlit) {
            shading_point.material.emission = lookup.base().base_color;
            shading_point.material.double_sided = true;
            shading_point.absorbs = true;
        } else {
            shading_point.material = lookup.base();
            shading_point.bumped =
                uses(features, feature::normal_maps) && lookup.has(Property::normal);
            if (shading_point.bumped)
                shading_point.normal = mapped(Property::normal, detail.normal_axes);
            if constexpr (uses(features, feature::layers)) {
                shading_point.layers = lookup.layers();
                if (lookup.has(Property::clearcoat_normal)) {
                    shading_point.coat_normal =
                        mapped(Property::clearcoat_normal, detail.clearcoat_normal_axes);
                }
            }
        }
        if (shading_point.layers.clearcoat > 0)
            shading_point.coat_normal =
                keep_reflection_outside(shading_point.coat_normal, surface.normal, wo);
    } else {
        shading_point.material = load_constant(scene.materials.bases + surface.material);
    }
    if (!surface.flat || shading_point.bumped)
        shading_point.normal = keep_reflection_outside(shading_point.normal, surface.normal, wo);
    return shading_point;
}

// `world_to_local` takes the shading point's normal to +Z, and `wo` is in that frame.
template <KernelFeatures features, class Real>
RM_FUNCTION auto make_bsdf(const ShadingPoint& shading_point, const Reflectance<Real>& reflectance,
                           const Materials& materials, const Mat3& world_to_local,
                           VectorOf<Real> wo, bool front, LobeSampling lobes) {
    constexpr bool kIsLayered = uses(features, feature::layers);
    const BasicBsdf<Real, kIsLayered ? feature::all : features> base(
        shading_point.material, reflectance, materials.albedo_tables, wo,
        front != (uses(features, feature::nested_solids) && shading_point.is_inverted), lobes);
    if constexpr (kIsLayered) {
        return BasicLayeredBsdf<Real>(base, shading_point.layers,
                                      world_to_local * shading_point.coat_normal,
                                      materials.albedo_tables, wo);
    } else {
        return base;
    }
}

}  // namespace raymill
