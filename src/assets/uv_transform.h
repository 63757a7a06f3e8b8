// A normal map's directions are relative to the image. So where a texture transform turns or
// mirrors the image, the tangent space must follow.
#pragma once

#include "model/material.h"

namespace raymill {

// The linear part of a texture transform: u' = uu * u + uv * v, and v' = vu * u + vv * v.
struct UvMatrix {
    double uu = 1, uv = 0, vu = 0, vv = 1;

    double determinant() const { return uu * vv - uv * vu; }
    bool operator==(const UvMatrix&) const = default;
};

inline UvMatrix uv_matrix_of(const TextureUse& use) {
    const double cosine = std::cos(use.rotation_radians);
    const double sine = std::sin(use.rotation_radians);
    return {cosine * use.scale[0], sine * use.scale[1], -sine * use.scale[0],
            cosine * use.scale[1]};
}

// Returns the texture's matrix, or the identity if the texture is neither turned nor mirrored.
inline UvMatrix tangent_matrix_of(const std::optional<TextureUse>& use) {
    const UvMatrix m = use ? uv_matrix_of(*use) : UvMatrix{};
    const bool is_upright = m.uv == 0 && m.vu == 0 && m.uu > 0 && m.vv > 0;
    return is_upright || !std::isnormal(m.determinant()) ? UvMatrix{} : m;
}

// Returns the matrix that the tangents of a mesh file's own material follow.
inline UvMatrix tangent_matrix_of(const MaterialSpec& material) {
    const std::optional<TextureUse>& normal = material[Property::normal].texture;
    return tangent_matrix_of(normal ? normal : material[Property::clearcoat_normal].texture);
}

}  // namespace raymill
