#include "scene/clearance.h"

#include "bvh/convert.h"
#include "bvh/overlap.h"

namespace raymill {
namespace {

// Each of these measures from the origin.
double distance_to_box(const Box& box) { return length(box.nearest_to_origin()); }

double distance_to_segment(Double3 a, Double3 b) {
    const Double3 along = b - a;
    const double squared = dot(along, along);
    return length(a + along * (squared > 0 ? std::clamp(-dot(a, along) / squared, 0.0, 1.0) : 0));
}

double distance_to_triangle(Double3 a, Double3 b, Double3 c) {
    const Double3 normal = normalize(cross(b - a, c - a));
    const auto is_inward = [&](Double3 from, Double3 to) {
        return dot(cross(from, to), normal) > 0;
    };
    if (is_inward(a, b) && is_inward(b, c) && is_inward(c, a)) return std::abs(dot(a, normal));
    return std::min(
        {distance_to_segment(a, b), distance_to_segment(b, c), distance_to_segment(c, a)});
}

}  // namespace

bool has_clearance(const GeometryTable& geometry, Double3 point, double radius) {
    if (geometry.instances.empty()) return true;
    const Double3 center = point - geometry.origin;
    const Geometry posed = geometry.view();
    const auto instance_is_near = [&](std::uint32_t index) {
        if (!geometry.is_visible(index)) return false;
        const Instance& instance = posed.instances[index];
        const auto column = [&](Vec3 axis) { return to_double(instance.mesh_to_world * axis); };
        const Affine to_center{column({1, 0, 0}), column({0, 1, 0}), column({0, 0, 1}),
                               to_double(instance.entry.position) - center};
        return any_item(
            {instance.entry.nodes, geometry.mesh_of(index).nodes.size()},
            [&](const Box& box) { return distance_to_box(to_center.around(box)) < radius; },
            [&](std::uint32_t triangle) {
                const auto [a, b, c] = corners_of(instance.entry.triangles[triangle]);
                const auto moved = [&](Vec3 corner) { return to_center.point(to_double(corner)); };
                return distance_to_triangle(moved(a), moved(b), moved(c)) < radius;
            });
    };
    return !any_item(
        geometry.top_nodes,
        [&](const Box& box) {
            return distance_to_box({box.low - center, box.high - center}) < radius;
        },
        instance_is_near);
}

}  // namespace raymill
