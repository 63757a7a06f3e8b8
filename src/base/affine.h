// Double-precision geometry for the host. Values become floats only when a scene is flattened for a
// device.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace raymill {

struct Double3 {
    double x = 0, y = 0, z = 0;

    double operator[](std::size_t axis) const { return axis == 0 ? x : (axis == 1 ? y : z); }
    bool operator==(const Double3&) const = default;
};

inline Double3 operator-(Double3 a) { return {-a.x, -a.y, -a.z}; }
inline Double3 operator+(Double3 a, Double3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
inline Double3 operator-(Double3 a, Double3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
inline Double3 operator*(Double3 a, double s) { return {a.x * s, a.y * s, a.z * s}; }
inline double dot(Double3 a, Double3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
inline double length(Double3 a) { return std::sqrt(dot(a, a)); }
inline double largest(Double3 a) { return std::max({a.x, a.y, a.z}); }
inline bool is_finite(Double3 a) { return std::isfinite(a.x + a.y + a.z); }
inline Double3 cross(Double3 a, Double3 b) {
    return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

// Returns zero if the length of `a` is zero or not finite.
inline Double3 normalize(Double3 a) {
    const double size = length(a);
    return size > 0 && std::isfinite(size) ? Double3{a.x / size, a.y / size, a.z / size}
                                           : Double3{};
}

struct Box {
    static constexpr double kInfinity = std::numeric_limits<double>::infinity();
    Double3 low{kInfinity, kInfinity, kInfinity};
    Double3 high{-kInfinity, -kInfinity, -kInfinity};

    void add(Double3 p) {
        low = {std::min(low.x, p.x), std::min(low.y, p.y), std::min(low.z, p.z)};
        high = {std::max(high.x, p.x), std::max(high.y, p.y), std::max(high.z, p.z)};
    }
    void add(const Box& other) {
        add(other.low);
        add(other.high);
    }
    bool empty() const { return low.x > high.x; }
    bool overlaps(const Box& other) const {
        return largest(low - other.high) <= 0 && largest(other.low - high) <= 0;
    }
    Box padded(double pad) const {
        return {low - Double3{pad, pad, pad}, high + Double3{pad, pad, pad}};
    }
    Double3 size() const { return high - low; }
    Double3 center() const { return (low + high) * 0.5; }

    // Returns the point of the box nearest to the origin. Relative to this point, no coordinate in
    // the box grows in magnitude, and none exceeds the size of the box.
    Double3 nearest_to_origin() const {
        return {std::clamp(0.0, low.x, high.x), std::clamp(0.0, low.y, high.y),
                std::clamp(0.0, low.z, high.z)};
    }
};

using Matrix4 = std::array<std::array<double, 4>, 4>;  // rows

struct Affine {
    Double3 x{1, 0, 0}, y{0, 1, 0}, z{0, 0, 1};  // the images of the unit axes
    Double3 position;

    Double3 vector(Double3 v) const { return x * v.x + y * v.y + z * v.z; }
    Double3 point(Double3 p) const { return vector(p) + position; }
    double determinant() const { return dot(x, cross(y, z)); }

    // Transforms a normal. The result has unit length, and stays on the same side of the surface
    // even under a mirroring.
    Double3 normal(Double3 n) const;

    // Returns false if the transform is nearly singular, so that inverse() would be meaningless in
    // floats.
    bool is_invertible() const;
    Affine inverse() const;

    // Returns the smallest box around the transformed `box`.
    Box around(const Box& box) const;

    Matrix4 rows() const;
    static Affine from_rows(const Matrix4& rows);

    bool operator==(const Affine&) const = default;
};

Affine operator*(const Affine& second, const Affine& first);

Affine translation(Double3 offset);
Affine scaling(Double3 factors);

// Returns Rz * Ry * Rx. Multiples of 90 degrees are exact, so that adjoining walls leave no gap.
Affine euler_rotation(Double3 degrees);

// The quaternion is [w, x, y, z], and may have any length but 0.
Affine quaternion_rotation(const std::array<double, 4>& quaternion);

}  // namespace raymill
