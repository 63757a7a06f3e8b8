// A light as a job or a mesh file states it.
#pragma once

#include "base/affine.h"

namespace raymill {

struct LightSpec {
    enum class Type { point, spot, sun, area };

    Type type = Type::point;

    // It shines along z. For an area light, x and y are its whole sides.
    Affine pose;

    // Colour included: intensity for a point or spot, irradiance for a sun, radiance for an area.
    Double3 strength;

    // From the axis. A spot fades between the two, and a sun's disc reaches the outer.
    double inner_radians = 0;
    double outer_radians = 0;

    double range = 0;  // of a point or spot; 0 for no limit
};

}  // namespace raymill
