// raymill has a single material model, which is glTF's metallic-roughness model. docs/materials.md
// explains each property.
#pragma once

#include "kernels/enums.h"
#include "kernels/kernel_features.h"
#include "kernels/math/vector.h"

namespace raymill {

// The properties that every material has. A texture multiplies the value that it belongs to.
struct alignas(16) Material {
    Vec3 base_color;
    float metallic;
    Vec3 emission;
    float roughness;
    Vec3 specular_color = {1, 1, 1};
    float specular;
    float ior;  // With 0, specular_color alone sets f0, as in glTF.
    float transmission;
    bool thin;
    bool double_sided;
};

// The layers above the base.
struct alignas(16) Layers {
    Vec3 sheen_color;
    float sheen_roughness;
    float clearcoat;
    float clearcoat_roughness;
};

// Says which rays pass through a surface, whatever its opacity.
enum class Culling : uint8_t {
    none,
    back,     // Rays pass through its back.
    outline,  // Only camera rays stop, and only at its front. Cutouts needs this to be last.
};

// This bit of Coverage::textured stands for MaterialDetail::color_array, and not for a texture.
constexpr uint16_t kHasColorArray = 1u << 15;

// The part of a material that traversal reads to decide whether a ray passes through.
struct alignas(16) Coverage {
    uint32_t first_texture;  // the material's textures are consecutive, in the order of their slots
    uint16_t textured;       // a bit for each Property
    bool vertex_colors;
    Culling culling;
    float opacity;
    float alpha_cutoff;  // A negative cutoff selects alpha blending.
};

// The directions of a normal map's x and y in the mesh's tangent space, times the map's strength.
struct NormalMapAxes {
    Vec2 x, y;
};

// The remaining properties of a material. A kernel reads only those that its features need.
struct alignas(16) MaterialDetail {
    Coverage coverage;
    Layers layers;
    Vec3 absorption;  // per unit of length, inside solid glass
    NormalMapAxes normal_axes;
    NormalMapAxes clearcoat_normal_axes;
    bool glossiness;  // If true, the roughness value and its texture hold 1 - roughness.
    bool unlit;
    bool shadow_catcher;
    uint8_t shading_class;    // see class_covering
    const Vec4* color_array;  // A caller's vertex colours, which take the place of the mesh's.

    // A mesh whose parts are told apart has materials of its own for each.
    uint32_t part;
    uint16_t category;  // 0 for that of the object

    bool is_pane;  // With feature::panes, shadow rays pass through it where it is smooth.
};

}  // namespace raymill
