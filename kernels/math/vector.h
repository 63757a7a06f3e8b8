// Single-precision vectors. A Vec3 is also a linear Rec.709 colour.
#pragma once

#include "kernels/math/platform.h"

namespace raymill {

constexpr float kPi = 3.14159265358979f;
constexpr float kFarthest = 3e38f;
constexpr float kRoundoff = 0x1p-24f;  // the largest relative error of one rounding
constexpr float kBelowOne = 1 - kRoundoff;

struct Vec2 {
    float x, y;
};

struct Vec3 {
    float x, y, z;
};

struct alignas(16) Vec4 {
    Vec3 xyz;
    float w;
};

RM_FUNCTION float square(float x) { return x * x; }
RM_FUNCTION float clamp(float x, float low, float high) { return minimum(maximum(x, low), high); }
RM_FUNCTION float safe_sqrt(float x) { return sqrtf(maximum(x, 0.0f)); }

RM_FUNCTION Vec3 splat(float s) { return {s, s, s}; }
RM_FUNCTION Vec3 operator-(Vec3 a) { return {-a.x, -a.y, -a.z}; }
RM_FUNCTION Vec3 operator+(Vec3 a, Vec3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
RM_FUNCTION Vec3 operator-(Vec3 a, Vec3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
RM_FUNCTION Vec3 operator*(Vec3 a, Vec3 b) { return {a.x * b.x, a.y * b.y, a.z * b.z}; }
RM_FUNCTION Vec3 operator*(Vec3 a, float s) { return {a.x * s, a.y * s, a.z * s}; }
RM_FUNCTION Vec3 operator/(Vec3 a, float s) { return a * (1 / s); }
RM_FUNCTION void operator+=(Vec3& a, Vec3 b) { a = a + b; }

RM_FUNCTION Vec4 operator+(Vec4 a, Vec4 b) { return {a.xyz + b.xyz, a.w + b.w}; }
RM_FUNCTION Vec4 operator-(Vec4 a, Vec4 b) { return {a.xyz - b.xyz, a.w - b.w}; }
RM_FUNCTION Vec4 operator*(Vec4 a, float s) { return {a.xyz * s, a.w * s}; }

// Returns a * s + b, with one rounding in each component.
RM_FUNCTION Vec3 multiply_add(Vec3 a, float s, Vec3 b) {
    return {fmaf(a.x, s, b.x), fmaf(a.y, s, b.y), fmaf(a.z, s, b.z)};
}

template <class T>
RM_FUNCTION T mix(T a, T b, float t) {
    return a + (b - a) * t;
}

RM_FUNCTION Vec3 quotient(Vec3 a, Vec3 b) { return {a.x / b.x, a.y / b.y, a.z / b.z}; }
RM_FUNCTION Vec3 absolute(Vec3 a) { return {fabsf(a.x), fabsf(a.y), fabsf(a.z)}; }
RM_FUNCTION Vec3 minimum(Vec3 a, Vec3 b) {
    return {minimum(a.x, b.x), minimum(a.y, b.y), minimum(a.z, b.z)};
}
RM_FUNCTION Vec3 maximum(Vec3 a, Vec3 b) {
    return {maximum(a.x, b.x), maximum(a.y, b.y), maximum(a.z, b.z)};
}
RM_FUNCTION float largest(Vec3 a) { return maximum(maximum(a.x, a.y), a.z); }
RM_FUNCTION float smallest(Vec3 a) { return minimum(minimum(a.x, a.y), a.z); }
RM_FUNCTION float sum(Vec3 a) { return a.x + a.y + a.z; }
RM_FUNCTION float average(Vec3 a) { return sum(a) * (1.0f / 3); }
RM_FUNCTION float component(Vec3 a, uint32_t axis) {
    return axis == 0 ? a.x : (axis == 1 ? a.y : a.z);
}

// Returns zero for an axis beyond z.
RM_FUNCTION Vec3 unit_vector(uint32_t axis) {
    return {axis == 0 ? 1.0f : 0.0f, axis == 1 ? 1.0f : 0.0f, axis == 2 ? 1.0f : 0.0f};
}

RM_FUNCTION float dot(Vec3 a, Vec3 b) { return fmaf(a.x, b.x, fmaf(a.y, b.y, a.z * b.z)); }
RM_FUNCTION float length(Vec3 a) { return sqrtf(dot(a, a)); }
RM_FUNCTION Vec3 normalize(Vec3 a) { return a * inverse_sqrt(dot(a, a)); }

// Returns a * b - c * d to within two roundings, however much the products cancel (Kahan).
RM_FUNCTION float difference_of_products(float a, float b, float c, float d) {
    const float cd = unfused_product(c, d);
    return fmaf(a, b, -cd) - fmaf(c, d, -cd);
}

// This cross product is accurate even for nearly parallel vectors, which keeps the normals of
// sliver triangles correct.
RM_FUNCTION Vec3 cross(Vec3 a, Vec3 b) {
    return {difference_of_products(a.y, b.z, a.z, b.y), difference_of_products(a.z, b.x, a.x, b.z),
            difference_of_products(a.x, b.y, a.y, b.x)};
}

// Reflects `v` about the unit vector `axis`. Both vectors point away from the surface.
RM_FUNCTION Vec3 reflect(Vec3 v, Vec3 axis) { return axis * (2 * dot(v, axis)) - v; }

}  // namespace raymill
