#include "base/quaternion.h"

#include <numeric>

namespace raymill {
namespace {

double dot_of(const Quaternion& a, const Quaternion& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

Quaternion times(Quaternion q, double factor) {
    for (double& part : q) part *= factor;
    return q;
}

}  // namespace

Quaternion slerp(Quaternion a, Quaternion b, double blend) {
    a = times(a, 1 / std::sqrt(dot_of(a, a)));
    b = times(b, std::copysign(1 / std::sqrt(dot_of(b, b)), dot_of(a, b)));
    const double angle = std::acos(std::min(dot_of(a, b), 1.0));
    const auto weight = [&](double share) {
        return angle > 1e-6 ? std::sin(share * angle) / std::sin(angle) : share;
    };
    for (std::size_t i = 0; i < a.size(); ++i)
        a[i] = a[i] * weight(1 - blend) + b[i] * weight(blend);
    return a;
}

Double3 scale_of(const Affine& transform) {
    return {std::copysign(length(transform.x), transform.determinant()), length(transform.y),
            length(transform.z)};
}

// Each row is the quaternion times one of its components, and the longest is the most precise.
Quaternion rotation_of(const Affine& transform) {
    const Double3 x = normalize(transform.x) * std::copysign(1.0, transform.determinant());
    const Double3 y = normalize(transform.y);
    const Double3 z = normalize(transform.z);
    const std::array<Quaternion, 4> rows = {
        {{1 + x.x + y.y + z.z, y.z - z.y, z.x - x.z, x.y - y.x},
         {y.z - z.y, 1 + x.x - y.y - z.z, x.y + y.x, z.x + x.z},
         {z.x - x.z, x.y + y.x, 1 - x.x + y.y - z.z, y.z + z.y},
         {x.y - y.x, z.x + x.z, y.z + z.y, 1 - x.x - y.y + z.z}}};
    const Quaternion longest =
        std::ranges::max(rows, {}, [](const Quaternion& row) { return dot_of(row, row); });
    return times(longest, 1 / std::sqrt(dot_of(longest, longest)));
}

// What is left of each transform without its rotation is blended as a matrix, which keeps a shear.
Affine interpolate_pose(const Affine& a, const Affine& b, double blend) {
    const auto mix = [&](Double3 from, Double3 to) { return from + (to - from) * blend; };
    const Quaternion first = rotation_of(a);
    const Quaternion last = rotation_of(b);
    const Affine from = quaternion_rotation(first).inverse() * a;
    const Affine to = quaternion_rotation(last).inverse() * b;
    Affine pose = quaternion_rotation(slerp(first, last, blend)) *
                  Affine{mix(from.x, to.x), mix(from.y, to.y), mix(from.z, to.z), {}};
    pose.position = mix(a.position, b.position);
    return pose;
}

}  // namespace raymill
