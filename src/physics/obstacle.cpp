#include "physics/obstacle.h"

#include "bvh/convert.h"
#include "bvh/overlap.h"

namespace raymill {
namespace {

constexpr std::size_t kFewestSimplifiedFaces = 2000;

// A triangle is cut if it is this many times the size of the box.
constexpr double kLargestUncut = 16;

// Sutherland and Hodgman's method.
void add_part_within(const WorldTriangle& triangle, const Box& box,
                     std::vector<WorldTriangle>& pieces) {
    std::vector<Double3> polygon(triangle.begin(), triangle.end());
    std::vector<Double3> kept;
    for (std::size_t side = 0; side < 6; ++side) {
        const auto depth = [&, axis = side / 2](Double3 p) {
            return side % 2 == 0 ? p[axis] - box.low[axis] : box.high[axis] - p[axis];
        };
        kept.clear();
        for (std::size_t i = 0; i < polygon.size(); ++i) {
            const Double3 a = polygon[i];
            const Double3 b = polygon[(i + 1) % polygon.size()];
            if (depth(a) >= 0) kept.push_back(a);
            if (depth(a) * depth(b) < 0)
                kept.push_back(a + (b - a) * (depth(a) / (depth(a) - depth(b))));
        }
        std::swap(polygon, kept);
    }
    for (std::size_t i = 2; i < polygon.size(); ++i)
        pieces.push_back({polygon[0], polygon[i - 1], polygon[i]});
}

}  // namespace

Obstacle::Obstacle(const Body& body, const Affine& file_to_world)
    : description_(body.description.get()) {
    for (const PreparedAsset::Part& part : body.asset->parts) {
        if (!is_solid(*part.mesh, body.revealed)) continue;
        const Affine transform = file_to_world * part.mesh_to_file;
        parts_.push_back({part.mesh, transform, transform.inverse()});
        box_.add(transform.around(part.mesh->bounds));
    }
}

void Obstacle::simplify(double error, ShapeCache& cache) {
    for (auto& [mesh, mesh_to_world, world_to_mesh] : parts_) {
        if (mesh->faces < kFewestSimplifiedFaces) continue;
        const double scale =
            std::max({length(mesh_to_world.x), length(mesh_to_world.y), length(mesh_to_world.z)});
        mesh = cache.simplified(mesh, error / scale);
        mesh_to_world = mesh_to_world * mesh->to_source;
        world_to_mesh = mesh_to_world.inverse();
    }
}

template <class Visit>
void Obstacle::for_each_triangle(const Box& box, const Visit& visit) const {
    if (!box.overlaps(box_)) return;
    std::vector<std::uint32_t> indices;
    for (const Part& part : parts_) {
        const PreparedMesh& mesh = *part.mesh;
        const Box own = part.world_to_mesh.around(box).padded(1e-6);
        if (!own.overlaps(mesh.bounds)) continue;
        indices.clear();
        any_item(
            mesh.nodes, [&](const Box& child) { return child.overlaps(own); },
            [&](std::uint32_t item) {
                indices.push_back(mesh.originals.empty() ? item : mesh.originals[item]);
                return false;
            });
        std::ranges::sort(indices);
        indices.erase(std::unique(indices.begin(), indices.end()), indices.end());
        const auto in_world = [&](Vec3 p) { return part.mesh_to_world.point(to_double(p)); };
        for (const std::uint32_t index : indices) {
            const Corners corners = corners_of(mesh.triangles[index]);
            visit(WorldTriangle{in_world(corners.a), in_world(corners.b), in_world(corners.c)});
        }
    }
}

void Obstacle::find_triangles(const Box& box, std::vector<WorldTriangle>& found) const {
    found.clear();
    const double size = largest(box.size());
    for_each_triangle(box, [&](const WorldTriangle& triangle) {
        Box own;
        for (const Double3 corner : triangle) own.add(corner);
        if (!own.overlaps(box)) return;
        if (largest(own.size()) > kLargestUncut * size) {
            add_part_within(triangle, box.padded(size), found);
        } else {
            found.push_back(triangle);
        }
    });
}

std::size_t Obstacle::count_between(Double3 start, Double3 end) const {
    Box path;
    path.add(start);
    path.add(end);
    std::size_t count = 0;
    for_each_triangle(path, [&](const WorldTriangle& t) {
        const Double3 hit =
            Affine{t[1] - t[0], t[2] - t[0], start - end, t[0] - start}.inverse().position;
        if (hit.x >= 0 && hit.y >= 0 && hit.x + hit.y <= 1 && hit.z > 0 && hit.z <= 1) ++count;
    });
    return count;
}

std::size_t Obstacle::count_crossings(Double3 origin, Double3 direction) const {
    // The shift keeps the ray off the diagonals and seams that a symmetric scene would give it.
    origin = origin + Double3{0.3183, 0.7071, 0.5772} * (1e-9 * largest(box_.size()));
    return count_between(
        origin, origin + direction * (length(origin - box_.center()) + length(box_.size())));
}

bool Obstacle::encloses(Double3 point) const {
    const Affine axes;
    return box_.overlaps({point, point}) &&
           std::ranges::all_of(std::array{axes.z, -axes.z, axes.x, -axes.x, axes.y, -axes.y},
                               [&](Double3 way) { return count_crossings(point, way) % 2 == 1; });
}

}  // namespace raymill
