// Converts between the host's doubles and the kernels' floats.
#pragma once

#include "base/affine.h"
#include "kernels/math/matrix.h"

namespace raymill {

inline Vec3 to_float(Double3 v) {
    return {static_cast<float>(v.x), static_cast<float>(v.y), static_cast<float>(v.z)};
}

inline Double3 to_double(Vec3 v) { return {v.x, v.y, v.z}; }

inline Mat3 linear_part(const Affine& a) {
    return {to_float({a.x.x, a.y.x, a.z.x}), to_float({a.x.y, a.y.y, a.z.y}),
            to_float({a.x.z, a.y.z, a.z.z})};
}

}  // namespace raymill
