// The one material: glTF's metallic-roughness model. docs/scenes.md explains each property.
#pragma once

#include "kernels/math/vector.h"

namespace raymill {

struct alignas(16) Material {
    Vec3 base_color;
    float metallic;
    Vec3 emission;
    float roughness;
    float specular;
    float ior;
    float transmission;
    bool thin;
    bool double_sided;
};

// Proportional to the power that a unit of area emits.
RM_FUNCTION float emitted_power(const Material& material) {
    return average(material.emission) * (material.double_sided ? 2 * kPi : kPi);
}

}  // namespace raymill
