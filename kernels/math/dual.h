// Dual numbers, for forward-mode differentiation. Code that is a template on its scalar type gives
// a value with `float`, and also its derivative along one direction with `Dual`.
#pragma once

#include "kernels/math/vector.h"

namespace raymill {

struct Dual {
    RM_FUNCTION Dual(float number = 0, float derivative = 0) : value(number), tangent(derivative) {}

    float value, tangent;
};

struct DualVec3 {
    DualVec3() = default;
    RM_FUNCTION DualVec3(Dual first, Dual second, Dual third) : x(first), y(second), z(third) {}
    RM_FUNCTION DualVec3(Vec3 value, Vec3 tangent = {})
        : x(value.x, tangent.x), y(value.y, tangent.y), z(value.z, tangent.z) {}

    Dual x, y, z;
};

template <class Type>
struct DualTraits {
    static constexpr bool kIsDual = false;
    using Vector = Vec3;
};

template <>
struct DualTraits<Dual> {
    static constexpr bool kIsDual = true;
    using Vector = DualVec3;
};

// The vector of three `Real`, which is float or Dual.
template <class Real>
using VectorOf = typename DualTraits<Real>::Vector;

template <class Real>
constexpr bool kIsDual = DualTraits<Real>::kIsDual;

// Returns the value without its derivative.
RM_FUNCTION float detach(float a) { return a; }
RM_FUNCTION float detach(Dual a) { return a.value; }
RM_FUNCTION Vec3 detach(Vec3 a) { return a; }
RM_FUNCTION Vec3 detach(DualVec3 a) { return {a.x.value, a.y.value, a.z.value}; }

RM_FUNCTION Vec3 tangent_of(DualVec3 a) { return {a.x.tangent, a.y.tangent, a.z.tangent}; }

// Returns a number that has this value, and changes like `changing`.
RM_FUNCTION float changing_like(float value, float /*changing*/) { return value; }
RM_FUNCTION Dual changing_like(float value, Dual changing) { return {value, changing.tangent}; }

// The forms with a float save the products with its tangent of 0, which a compiler must keep.
RM_FUNCTION Dual operator-(Dual a) { return {-a.value, -a.tangent}; }
RM_FUNCTION Dual operator+(Dual a, Dual b) { return {a.value + b.value, a.tangent + b.tangent}; }
RM_FUNCTION Dual operator+(Dual a, float b) { return {a.value + b, a.tangent}; }
RM_FUNCTION Dual operator+(float a, Dual b) { return b + a; }
RM_FUNCTION Dual operator-(Dual a, Dual b) { return a + -b; }
RM_FUNCTION Dual operator-(Dual a, float b) { return a + -b; }
RM_FUNCTION Dual operator-(float a, Dual b) { return a + -b; }
RM_FUNCTION Dual operator*(Dual a, Dual b) {
    return {a.value * b.value, a.tangent * b.value + a.value * b.tangent};
}
RM_FUNCTION Dual operator*(Dual a, float b) { return {a.value * b, a.tangent * b}; }
RM_FUNCTION Dual operator*(float a, Dual b) { return b * a; }
RM_FUNCTION Dual operator/(Dual a, Dual b) {
    const float quotient = a.value / b.value;
    return {quotient, (a.tangent - quotient * b.tangent) / b.value};
}
RM_FUNCTION Dual operator/(Dual a, float b) { return {a.value / b, a.tangent / b}; }
RM_FUNCTION Dual operator/(float a, Dual b) { return Dual(a) / b; }

RM_FUNCTION bool operator<(Dual a, Dual b) { return a.value < b.value; }
RM_FUNCTION bool operator>(Dual a, Dual b) { return a.value > b.value; }
RM_FUNCTION bool operator<=(Dual a, Dual b) { return a.value <= b.value; }
RM_FUNCTION bool operator>=(Dual a, Dual b) { return a.value >= b.value; }

// At a tie these take the derivative of `a`, so a value at the end of its range keeps its own.
RM_FUNCTION Dual minimum(Dual a, Dual b) { return a <= b ? a : b; }
RM_FUNCTION Dual maximum(Dual a, Dual b) { return a >= b ? a : b; }
RM_FUNCTION Dual clamp(Dual x, float low, float high) { return minimum(maximum(x, low), high); }
RM_FUNCTION Dual square(Dual x) { return {x.value * x.value, 2 * x.value * x.tangent}; }

RM_FUNCTION float absolute(float x) { return fabsf(x); }
RM_FUNCTION Dual absolute(Dual x) { return x < 0.0f ? -x : x; }

RM_FUNCTION float square_root(float x) { return sqrtf(x); }
RM_FUNCTION Dual square_root(Dual x) {
    const float root = sqrtf(x.value);
    return {root, root > 0 ? 0.5f * x.tangent / root : 0};
}
RM_FUNCTION Dual safe_sqrt(Dual x) { return square_root(maximum(x, 0.0f)); }

RM_FUNCTION float exponential(float x) { return expf(x); }
RM_FUNCTION Dual exponential(Dual x) {
    const float value = expf(x.value);
    return {value, value * x.tangent};
}

RM_FUNCTION float power(float x, float exponent) { return powf(x, exponent); }
RM_FUNCTION Dual power(Dual x, float exponent) {
    const float value = powf(x.value, exponent);
    return {value, x.value > 0 ? exponent * value / x.value * x.tangent : 0};
}

template <class Value>
RM_FUNCTION auto mix(Value a, Value b, Dual t) {
    return a + (b - a) * t;
}

RM_FUNCTION DualVec3 splat(Dual s) { return {s, s, s}; }
RM_FUNCTION DualVec3 operator-(DualVec3 a) { return {-a.x, -a.y, -a.z}; }
RM_FUNCTION DualVec3 operator+(DualVec3 a, DualVec3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
RM_FUNCTION DualVec3 operator-(DualVec3 a, DualVec3 b) { return a + -b; }
RM_FUNCTION DualVec3 operator*(DualVec3 a, DualVec3 b) { return {a.x * b.x, a.y * b.y, a.z * b.z}; }
RM_FUNCTION DualVec3 operator*(DualVec3 a, Vec3 b) { return {a.x * b.x, a.y * b.y, a.z * b.z}; }
RM_FUNCTION DualVec3 operator*(DualVec3 a, Dual s) { return {a.x * s, a.y * s, a.z * s}; }
RM_FUNCTION DualVec3 operator*(DualVec3 a, float s) { return {a.x * s, a.y * s, a.z * s}; }
RM_FUNCTION DualVec3 operator*(Vec3 a, Dual s) { return {a.x * s, a.y * s, a.z * s}; }
RM_FUNCTION DualVec3 operator/(DualVec3 a, float s) { return a * (1 / s); }
RM_FUNCTION void operator+=(DualVec3& a, DualVec3 b) { a = a + b; }

RM_FUNCTION DualVec3 minimum(DualVec3 a, Vec3 b) {
    return {minimum(a.x, b.x), minimum(a.y, b.y), minimum(a.z, b.z)};
}
RM_FUNCTION DualVec3 maximum(DualVec3 a, Vec3 b) {
    return {maximum(a.x, b.x), maximum(a.y, b.y), maximum(a.z, b.z)};
}
RM_FUNCTION Dual largest(DualVec3 a) { return maximum(maximum(a.x, a.y), a.z); }
RM_FUNCTION Dual average(DualVec3 a) { return (a.x + a.y + a.z) * (1.0f / 3); }

RM_FUNCTION Dual dot(DualVec3 a, Vec3 b) { return {dot(detach(a), b), dot(tangent_of(a), b)}; }
RM_FUNCTION Dual dot(Vec3 a, DualVec3 b) { return dot(b, a); }
RM_FUNCTION Dual dot(DualVec3 a, DualVec3 b) {
    return {dot(detach(a), detach(b)),
            dot(tangent_of(a), detach(b)) + dot(detach(a), tangent_of(b))};
}

RM_FUNCTION DualVec3 normalize(DualVec3 a) {
    const float scale = inverse_sqrt(dot(detach(a), detach(a)));
    const Vec3 unit = detach(a) * scale;
    return {unit, (tangent_of(a) - unit * dot(unit, tangent_of(a))) * scale};
}

}  // namespace raymill
