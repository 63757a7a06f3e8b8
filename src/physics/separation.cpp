#include "physics/separation.h"

#include <optional>

#include "physics/convex_part.h"

namespace raymill {
namespace {

constexpr int kMostIterations = 64;

struct Simplex {
    std::array<Double3, 4> corners;
    std::size_t size = 0;
};

// Returns the origin's projection onto the simplex's point, line, plane or space, if that lies
// within the simplex.
std::optional<Double3> projection_within(const Simplex& simplex) {
    const Double3 a = simplex.corners[0];
    const Double3 u = simplex.corners[1] - a;
    const Double3 v = simplex.corners[2] - a;
    const auto is_within = [](Double3 weights) {
        return weights.x >= 0 && weights.y >= 0 && weights.z >= 0 &&
               weights.x + weights.y + weights.z <= 1;
    };
    if (simplex.size == 1) return a;
    if (simplex.size == 2) {
        const double share = -dot(a, u) / dot(u, u);
        return is_within({share, 0, 0}) ? std::optional(a + u * share) : std::nullopt;
    }
    const Affine edges{u, v, simplex.size == 3 ? cross(u, v) : simplex.corners[3] - a, a};
    const Double3 weights = edges.inverse().position;
    if (simplex.size == 3)
        return is_within({weights.x, weights.y, 0}) ? std::optional(edges.z * -weights.z)
                                                    : std::nullopt;
    return edges.is_invertible() && is_within(weights) ? std::optional(Double3{}) : std::nullopt;
}

// Adds a corner, and keeps only those of the face that is nearest to the origin. That face has the
// new corner. Returns its nearest point.
Double3 extend(Simplex& simplex, Double3 corner) {
    const Simplex old = simplex;
    Double3 nearest = corner;
    simplex = {{corner}, 1};
    for (unsigned subset = 1; subset < 1u << old.size; ++subset) {
        Simplex face{{corner}, 1};
        for (std::size_t i = 0; i < old.size; ++i) {
            if ((subset >> i & 1) != 0) face.corners[face.size++] = old.corners[i];
        }
        const std::optional<Double3> point = projection_within(face);
        if (!point || dot(*point, *point) >= dot(nearest, nearest)) continue;
        nearest = *point;
        simplex = face;
    }
    return nearest;
}

}  // namespace

Double3 ConvexSet::farthest(Double3 direction) const {
    const Affine& m = to_world;
    return m.point(
        farthest_along(points, {dot(m.x, direction), dot(m.y, direction), dot(m.z, direction)}));
}

Box ConvexSet::box() const {
    Box bounds;
    for (const Double3 point : points) bounds.add(to_world.point(point));
    return bounds;
}

Separation separation_of(const ConvexSet& first, const ConvexSet& second, double tolerance) {
    Simplex simplex;
    Separation best;
    Double3 nearest = extend(
        simplex, first.to_world.point(first.points[0]) - second.to_world.point(second.points[0]));
    for (int i = 0; i < kMostIterations && length(nearest) > best.distance + tolerance; ++i) {
        const Double3 normal = normalize(nearest);
        const Double3 corner = first.farthest(-normal) - second.farthest(normal);
        if (dot(corner, normal) > best.distance) best = {normal, dot(corner, normal)};
        nearest = extend(simplex, corner);
    }
    return best;
}

// Each step goes down to the slab between the sets, so it never goes too far.
double descent_to(ConvexSet moving, const ConvexSet& still, double gap, double limit) {
    const double start = moving.to_world.position.z;
    double descent = 0;
    for (int i = 0; i < kMostIterations; ++i) {
        moving.to_world.position.z = start - descent;
        const auto [normal, distance] = separation_of(moving, still, gap / 100);
        if (distance < 1.5 * gap) break;
        descent += (distance - gap) / normal.z;
        if (normal.z <= 0 || descent > limit) return Box::kInfinity;
    }
    return descent;
}

}  // namespace raymill
