// A light as a job or a mesh file states it.
#pragma once

#include <cstdint>

#include "base/affine.h"

namespace raymill {

struct LightSpec {
    enum class Type { point, spot, sun, area, portal };
    Type type = Type::point;

    // The light shines along z. For an area light or a portal, x and y are its whole sides.
    Affine pose;

    // The intensity of a point or spot, the irradiance of a sun, or the radiance of an area light,
    // each times the light's colour.
    Double3 strength;

    // Both angles are measured from the axis. A spot fades between them, and a sun's disc reaches
    // the outer one.
    double inner_radians = 0;
    double outer_radians = 0;

    double range = 0;  // of a point or spot; 0 for no limit

    std::uint32_t parameter = 0;  // of `strength`; see kernels/gradient/parameters.h

    bool operator==(const LightSpec&) const = default;
};

}  // namespace raymill
