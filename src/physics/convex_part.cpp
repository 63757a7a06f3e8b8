#include "physics/convex_part.h"

#include <LinearMath/btConvexHullComputer.h>

#include <tuple>

#include "physics/separation.h"

namespace raymill {
namespace {

// The volume of a flat hull, as a share of the cube of its size.
constexpr double kPlateVolume = 1e-4;

// Bullet rounds the points to a grid of 10,000 lines on each axis, which is fine enough to choose
// the vertices by.
class Polytope {
  public:
    explicit Polytope(std::span<const Double3> points) : points_(points) {
        Box box;
        for (const Double3 point : points) box.add(point);
        const double scale = 1 / std::max(largest(box.size()), 1e-300);
        std::vector<Double3> centred(points.begin(), points.end());
        for (Double3& point : centred) point = (point - box.center()) * scale;
        hull_.compute(&centred[0].x, sizeof(Double3), static_cast<int>(points.size()), 0, 0);
    }

    std::vector<Double3> vertices() const {
        std::vector<Double3> all(static_cast<std::size_t>(hull_.vertices.size()));
        for (std::size_t i = 0; i < all.size(); ++i) all[i] = vertex(static_cast<int>(i));
        return all;
    }

    template <class Visit>
    void for_each_triangle(const Visit& visit) const {
        for (int face = 0; face < hull_.faces.size(); ++face)
            for_each_triangle_of(hull_.edges[hull_.faces[face]], visit);
    }

    // Returns the normal of each face, and a direction away from each sharp edge. Without those, a
    // flat hull would have no direction within its own plane.
    std::vector<Double3> outward_directions() const {
        std::vector<Double3> directions;
        directions.reserve(static_cast<std::size_t>(hull_.faces.size()));
        for (int face = 0; face < hull_.faces.size(); ++face)
            directions.push_back(normal_of(hull_.edges[hull_.faces[face]]));
        for (int i = 0; i < hull_.edges.size(); ++i) {
            const Edge& edge = hull_.edges[i];
            const Double3 normal = normal_of(edge);
            if (dot(normal, normal_of(*edge.getReverseEdge())) >= 0) continue;
            const Double3 along = vertex(edge.getTargetVertex()) - vertex(edge.getSourceVertex());
            directions.push_back(normalize(cross(along, normal)));
        }
        return directions;
    }

  private:
    using Edge = btConvexHullComputer::Edge;

    Double3 vertex(int index) const {
        return points_[static_cast<std::size_t>(hull_.original_vertex_index[index])];
    }

    template <class Visit>
    void for_each_triangle_of(const Edge& first, const Visit& visit) const {
        for (const Edge* edge = first.getNextEdgeOfFace();
             edge->getTargetVertex() != first.getSourceVertex(); edge = edge->getNextEdgeOfFace())
            visit(vertex(first.getSourceVertex()), vertex(edge->getSourceVertex()),
                  vertex(edge->getTargetVertex()));
    }

    Double3 normal_of(const Edge& edge) const {
        Double3 sum;
        for_each_triangle_of(
            edge, [&](Double3 a, Double3 b, Double3 c) { sum = sum + cross(b - a, c - a); });
        return normalize(sum);
    }

    std::span<const Double3> points_;
    btConvexHullComputer hull_;
};

void add_outer_product(std::array<Double3, 3>& sum, Double3 v, double weight) {
    for (std::size_t i = 0; i < 3; ++i) sum[i] = sum[i] + v * (v[i] * weight);
}

// Adds up the tetrahedra between each triangle and a point inside.
void find_moments(const Polytope& hull, double size, ConvexPart& part) {
    const double share = 1 / static_cast<double>(part.vertices.size());
    Double3 inside;
    for (const Double3 vertex : part.vertices) inside = inside + vertex * share;
    Double3 first;
    std::array<Double3, 3> second{};
    hull.for_each_triangle([&](Double3 a, Double3 b, Double3 c) {
        const std::array corners = {a - inside, b - inside, c - inside};
        const double volume = std::abs(dot(corners[0], cross(corners[1], corners[2]))) / 6;
        const Double3 sum = corners[0] + corners[1] + corners[2];
        part.volume += volume;
        first = first + sum * (volume / 4);
        for (const Double3 v : {corners[0], corners[1], corners[2], sum})
            add_outer_product(second, v, volume / 20);
    });
    part.centroid = inside;
    if (const double plate = kPlateVolume * size * size * size; part.volume <= plate) {
        part.volume = plate;
        for (const Double3 v : part.vertices) add_outer_product(part.covariance, v - inside, share);
        return;
    }
    part.centroid = inside + first * (1 / part.volume);
    for (std::size_t i = 0; i < 3; ++i) part.covariance[i] = second[i] * (1 / part.volume);
    add_outer_product(part.covariance, part.centroid - inside, -1);
}

// Starts from the extremes on the axes, and adds the vertex that is farthest beyond each face until
// none is too far.
void move_coarse_vertices_first(double size, ConvexPart& part) {
    std::vector<Double3>& vertices = part.vertices;
    std::size_t& count = part.coarse_count;
    const auto add_if_beyond = [&](Double3 direction, double tolerance) {
        if (count == vertices.size()) return;
        const auto height = [&](Double3 vertex) { return dot(vertex, direction); };
        const std::span rest = std::span(vertices).subspan(count);
        const auto best = std::ranges::max_element(rest, {}, height);
        const bool is_beyond =
            count == 0 ||
            height(*best) > height(farthest_along({vertices.data(), count}, direction)) + tolerance;
        if (is_beyond) std::swap(*best, vertices[count++]);
    };
    const auto add_each_way = [&](const Affine& axes) {
        for (const Double3 axis : {axes.x, axes.y, axes.z, -axes.x, -axes.y, -axes.z})
            add_if_beyond(axis, 0);
    };
    add_each_way({});
    add_each_way(euler_rotation({37, 41, 43}));
    for (std::size_t before = 0; before < count;) {
        before = count;
        for (const Double3 direction : Polytope({vertices.data(), count}).outward_directions())
            add_if_beyond(direction, kCoarseHullError * size);
    }
    // Beyond a sharp corner, a vertex may be near the plane of every face and yet far from the
    // hull.
    for (std::size_t i = count; i < vertices.size(); ++i) {
        while (i >= count) {
            const Separation gap =
                separation_of({{&vertices[i], 1}, {}}, {{vertices.data(), count}, {}},
                              kCoarseHullError * size / 4);
            if (gap.distance <= kCoarseHullError * size) break;
            add_if_beyond(gap.normal, 0);
        }
    }
}

}  // namespace

ConvexPart convex_hull_of(std::span<const Double3> points) {
    Box box;
    for (const Double3 point : points) box.add(point);
    const Polytope hull(points);
    ConvexPart part{hull.vertices()};
    find_moments(hull, largest(box.size()), part);
    move_coarse_vertices_first(largest(box.size()), part);
    return part;
}

Double3 farthest_along(std::span<const Double3> points, Double3 direction) {
    const Double3* best = points.data();
    double most = -Box::kInfinity;
    for (const Double3& point : points) {
        const double height = dot(point, direction);
        if (height > most) std::tie(most, best) = std::pair(height, &point);
    }
    return *best;
}

}  // namespace raymill
