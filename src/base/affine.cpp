#include "base/affine.h"

#include <numbers>

namespace raymill {
namespace {

struct Turn {
    double cosine, sine;
};

Turn turn_of(double degrees) {
    int quadrant = 0;
    const double rest = std::remquo(degrees, 90.0, &quadrant) * (std::numbers::pi / 180);
    Turn turn{std::cos(rest), std::sin(rest)};
    for (int i = 0; i < (quadrant & 3); ++i) turn = {-turn.sine, turn.cosine};
    return turn;
}

}  // namespace

Double3 Affine::normal(Double3 n) const {
    const Double3 turned = cross(y, z) * n.x + cross(z, x) * n.y + cross(x, y) * n.z;
    return normalize(determinant() < 0 ? -turned : turned);
}

bool Affine::is_invertible() const {
    const double longest = std::max({length(x), length(y), length(z)});
    const double widest = std::max({length(cross(x, y)), length(cross(y, z)), length(cross(z, x))});
    // |determinant| / widest approximates the smallest singular value.
    return std::isfinite(longest * widest) && std::abs(determinant()) > 1e-9 * longest * widest;
}

Affine Affine::inverse() const {
    const double scale = 1 / determinant();
    const Double3 a = cross(y, z) * scale;
    const Double3 b = cross(z, x) * scale;
    const Double3 c = cross(x, y) * scale;
    Affine result{{a.x, b.x, c.x}, {a.y, b.y, c.y}, {a.z, b.z, c.z}, {}};
    result.position = -result.vector(position);
    return result;
}

Box Affine::around(const Box& box) const {
    Box result;
    for (const double corner_x : {box.low.x, box.high.x}) {
        for (const double corner_y : {box.low.y, box.high.y}) {
            for (const double corner_z : {box.low.z, box.high.z}) {
                result.add(point({corner_x, corner_y, corner_z}));
            }
        }
    }
    return result;
}

Matrix4 Affine::rows() const {
    Matrix4 result{{{}, {}, {}, {0, 0, 0, 1}}};
    for (std::size_t i = 0; i < 3; ++i) {
        // Adding 0.0 turns a negative zero into a positive one.
        result[i] = {x[i] + 0.0, y[i] + 0.0, z[i] + 0.0, position[i] + 0.0};
    }
    return result;
}

Affine Affine::from_rows(const Matrix4& rows) {
    const auto column = [&](std::size_t i) { return Double3{rows[0][i], rows[1][i], rows[2][i]}; };
    return {column(0), column(1), column(2), column(3)};
}

Affine operator*(const Affine& second, const Affine& first) {
    return {second.vector(first.x), second.vector(first.y), second.vector(first.z),
            second.point(first.position)};
}

Affine translation(Double3 offset) { return {.position = offset}; }

Affine scaling(Double3 factors) {
    return {{factors.x, 0, 0}, {0, factors.y, 0}, {0, 0, factors.z}, {}};
}

Affine euler_rotation(Double3 degrees) {
    const Turn x = turn_of(degrees.x);
    const Turn y = turn_of(degrees.y);
    const Turn z = turn_of(degrees.z);
    return Affine{{z.cosine, z.sine, 0}, {-z.sine, z.cosine, 0}, {0, 0, 1}, {}} *
           Affine{{y.cosine, 0, -y.sine}, {0, 1, 0}, {y.sine, 0, y.cosine}, {}} *
           Affine{{1, 0, 0}, {0, x.cosine, x.sine}, {0, -x.sine, x.cosine}, {}};
}

Affine quaternion_rotation(const std::array<double, 4>& quaternion) {
    const auto [w, x, y, z] = quaternion;
    const double s = 2 / (w * w + x * x + y * y + z * z);
    return {{1 - s * (y * y + z * z), s * (x * y + w * z), s * (x * z - w * y)},
            {s * (x * y - w * z), 1 - s * (x * x + z * z), s * (y * z + w * x)},
            {s * (x * z + w * y), s * (y * z - w * x), 1 - s * (x * x + y * y)},
            {}};
}

}  // namespace raymill
