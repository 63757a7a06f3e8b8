// The one material: glTF's metallic-roughness model. docs/materials.md explains each property.
#pragma once

#include "kernels/enums.h"
#include "kernels/math/vector.h"

namespace raymill {

// What every material has. A texture multiplies the value that it belongs to.
struct alignas(16) Material {
    Vec3 base_color;
    float metallic;
    Vec3 emission;
    float roughness;
    Vec3 specular_color = {1, 1, 1};
    float specular;
    float ior;  // 0 leaves the head-on reflectance to specular_color alone, as in glTF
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

// The part that traversal reads, to tell whether a ray passes through.
struct alignas(16) Coverage {
    uint32_t first_texture;  // the material's textures are consecutive, in the order of their slots
    uint16_t textured;       // a bit for each Property
    bool vertex_colors;
    bool cull_back;
    float opacity;
    float alpha_cutoff;  // negative to blend
};

// The rest of a material, which scenes that are not rich never read.
struct alignas(16) MaterialDetail {
    Coverage coverage;
    Layers layers;
    Vec3 absorption;  // per unit of length, inside solid glass
    float normal_scale;
    float clearcoat_normal_scale;
    bool glossiness;  // roughness is 1 minus what the material and its texture give
    bool unlit;
    bool shadow_catcher;
};

}  // namespace raymill
