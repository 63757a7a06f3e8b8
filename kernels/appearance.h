// What a surface looks like at a hit: its material's values there, and the normals to shade with.
#pragma once

#include "kernels/geometry/shading_normal.h"
#include "kernels/material/layered_bsdf.h"
#include "kernels/scene.h"

namespace raymill {

struct Appearance {
    Material material;
    Layers layers;
    Vec3 normal;
    Vec3 coat_normal;
    bool bumped;   // `normal` comes from a normal map
    bool absorbs;  // it scatters nothing
    bool catches;  // a shadow catcher that the camera sees
};

template <bool rich>
RM_FUNCTION Appearance appearance_at(const SceneView& scene, const Surface& surface, Vec3 outgoing,
                                     bool front, bool from_camera) {
    Appearance look{};
    look.normal = surface.smooth_normal;
    look.coat_normal = surface.smooth_normal;
    if constexpr (rich) {
        const MaterialLookup lookup(scene.materials, scene.geometry, surface.point);
        const MaterialDetail& detail = lookup.detail();
        const auto mapped = [&](TextureSlot slot, float scale) {
            return apply_normal_map(scene.geometry.instances[surface.point.instance], surface,
                                    lookup.tangent_normal(slot, scale), front);
        };
        if (detail.shadow_catcher && from_camera) {
            look.material.base_color = splat(1);
            look.catches = true;
        } else if (detail.unlit) {
            look.material.emission = lookup.base().base_color;
            look.material.double_sided = true;
            look.absorbs = true;
        } else {
            look.material = lookup.base();
            look.layers = lookup.layers();
            look.bumped = lookup.has(TextureSlot::normal);
            if (look.bumped) look.normal = mapped(TextureSlot::normal, detail.normal_scale);
            if (lookup.has(TextureSlot::clearcoat_normal)) {
                look.coat_normal =
                    mapped(TextureSlot::clearcoat_normal, detail.clearcoat_normal_scale);
            }
        }
        if (look.layers.clearcoat > 0)
            look.coat_normal = keep_reflection_outside(look.coat_normal, surface.normal, outgoing);
    } else {
        look.material = load_constant(scene.materials.bases + surface.material);
    }
    if (!surface.flat || look.bumped)
        look.normal = keep_reflection_outside(look.normal, surface.normal, outgoing);
    return look;
}

// `world_to_local` takes the appearance's normal to +Z.
template <bool rich>
RM_FUNCTION auto make_bsdf(const Appearance& look, const Materials& materials,
                           const Mat3& world_to_local, Vec3 outgoing, bool front) {
    if constexpr (rich) {
        return LayeredBsdf(look.material, look.layers, world_to_local * look.coat_normal,
                           materials.albedo_tables, world_to_local * outgoing, front);
    } else {
        return Bsdf(look.material, materials.albedo_tables, world_to_local * outgoing, front);
    }
}

}  // namespace raymill
