// A parameter is a value of the scene that may get a gradient: a number, a colour or an array. The
// scene's tables name each by a number from 1, and 0 stands for none.
#pragma once

#include "kernels/material/material.h"

namespace raymill {

struct PropertyParameters {
    uint32_t factor = 0;
    uint32_t texture = 0;

    RM_FUNCTION bool any() const { return (factor | texture) != 0; }
};

// Says which parameters one material is made of.
struct alignas(16) MaterialParameters {
    PropertyParameters base_color, emission, metallic, roughness, specular, normal;
    uint32_t vertex_colors = 0;
    bool any = false;
    NormalMapAxes unit_axes{};  // MaterialDetail::normal_axes at a strength of 1
};

struct EnvironmentParameters {
    uint32_t color = 0;
    uint32_t map = 0;

    bool operator==(const EnvironmentParameters&) const = default;
};

}  // namespace raymill
