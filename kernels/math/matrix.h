// 3 x 3 matrices, which also represent orthonormal bases.
#pragma once

#include "kernels/math/vector.h"

namespace raymill {

struct Mat3 {
    Vec3 x, y, z;  // rows
};

RM_FUNCTION Vec3 operator*(const Mat3& m, Vec3 v) {
    return {dot(m.x, v), dot(m.y, v), dot(m.z, v)};
}

RM_FUNCTION Vec3 transposed_times(const Mat3& m, Vec3 v) {
    return multiply_add(m.x, v.x, multiply_add(m.y, v.y, m.z * v.z));
}

RM_FUNCTION Mat3 absolute(const Mat3& m) { return {absolute(m.x), absolute(m.y), absolute(m.z)}; }

// Returns the inverse's transpose times the determinant. It transforms normals.
RM_FUNCTION Mat3 cofactors(const Mat3& m) {
    return {cross(m.y, m.z), cross(m.z, m.x), cross(m.x, m.y)};
}

// The matrix is scaled first, since its determinant may not fit a float.
RM_FUNCTION Mat3 inverse(const Mat3& m) {
    const float scale = 1 / largest(maximum(maximum(absolute(m.x), absolute(m.y)), absolute(m.z)));
    const Mat3 c = cofactors({m.x * scale, m.y * scale, m.z * scale});
    const float factor = scale / dot(m.x * scale, c.x);
    return {Vec3{c.x.x, c.y.x, c.z.x} * factor, Vec3{c.x.y, c.y.y, c.z.y} * factor,
            Vec3{c.x.z, c.y.z, c.z.z} * factor};
}

// Returns a rotation that takes the unit vector `n` to +Z (Duff et al. 2017).
RM_FUNCTION Mat3 basis_around(Vec3 n) {
    const float sign = copysignf(1.0f, n.z);
    const float a = -1 / (sign + n.z);
    const float b = n.x * n.y * a;
    return {{1 + sign * n.x * n.x * a, sign * b, -sign * n.x}, {b, sign + n.y * n.y * a, -n.y}, n};
}

}  // namespace raymill
