// Turns a hit into a point from which new rays neither hit the same surface again nor slip past its
// neighbour. There is no epsilon in scene units: every margin bounds a rounding error.
#pragma once

#include "kernels/geometry/motion.h"

namespace raymill {

struct SurfaceInteraction {
    MeshPoint point;
    Vec3 position;
    Vec3 normal;         // The geometric normal, on the side that the ray came from.
    Vec3 smooth_normal;  // The interpolated vertex normal, on the same side.
    bool flat;           // True if the two normals are equal.
    float clearance;     // The offset along `normal` at which a new ray must start.
    float bulge;         // The height of the curved surface that the vertex normals describe.
    uint32_t material;
    float time;  // within the shutter
};

// Bounds, on each axis of the mesh, the error of taking `point` to the world and back.
RM_FUNCTION Vec3 round_trip_error(const Instance& instance, Vec3 point) {
    const Vec3 in_world = absolute(instance.mesh_to_world) * absolute(point);
    return absolute(instance.entry.world_to_mesh) *
           ((in_world * 8 + absolute(instance.entry.position) * 3) * kRoundoff);
}

// Bounds, in mesh units, how far from the triangle's plane the intersection test may place a point
// that lies on the plane. Only errors along the unit `normal` count, so an axis-aligned floor may
// have any size.
RM_FUNCTION float plane_error(const Corners& corners, Vec3 normal, Vec3 point_error) {
    const Vec3 extent = maximum(absolute(corners.b - corners.a), absolute(corners.c - corners.a));
    const float never_zero = 0x1p-12f * kRoundoff * largest(extent);
    return dot(absolute(normal), point_error + extent * (8 * kRoundoff)) + never_zero;
}

// A moving instance's inverse is computed in floats, so its errors are this many times as large.
constexpr float kErrorOfMotion = 4;

// `normal_of` gives the normal of a vertex.
template <bool moves, class NormalOf>
RM_FUNCTION SurfaceInteraction surface_on(const Instance& instance, const Triangle& triangle,
                                          const NormalOf& normal_of, const Ray& ray,
                                          const Hit& hit) {
    const Mat3& world_to_mesh = instance.entry.world_to_mesh;
    const Corners corners = corners_of(triangle);
    const Vec3 ab = corners.b - corners.a;
    const Vec3 ac = corners.c - corners.a;
    const Vec3 area_normal = cross(ab, ac);
    const float inverse_area = inverse_sqrt(dot(area_normal, area_normal));
    const Vec3 normal = area_normal * inverse_area;

    // The point is computed from the ray and then projected onto the plane. Barycentric coordinates
    // would be too coarse for a small subject on a huge triangle.
    Vec3 point =
        world_to_mesh * multiply_add(ray.direction, hit.t, ray.origin - instance.entry.position);
    const float drop = dot(point - corners.a, normal);
    point = multiply_add(normal, -drop, point);
    const Vec3 point_error = round_trip_error(instance, point) * (moves ? kErrorOfMotion : 1);
    const float error = plane_error(corners, normal, point_error) + 8 * kRoundoff * fabsf(drop);

    // A point on an edge could round to the far side of the next wall, so it is moved inwards.
    const Vec3 from_a = point - corners.a;
    const float b = dot(cross(from_a, ac), normal) * inverse_area;
    const float c = dot(cross(ab, from_a), normal) * inverse_area;
    Vec3 weights = {1 - b - c, b, c};
    const Vec3 edge_lengths = {sum(absolute(ac - ab)), sum(absolute(ac)), sum(absolute(ab))};
    const Vec3 least =
        minimum(edge_lengths * ((2 * error + sum(point_error)) * inverse_area), splat(0.25f));
    if (largest(least - weights) > 0) {
        weights = maximum(weights, least);
        weights = weights / sum(weights);
        point = corners.a + multiply_add(ab, weights.y, ac * weights.z);
    }

    const Vec3 world_normal = transposed_times(world_to_mesh, normal);
    const float world_per_mesh_unit = inverse_sqrt(dot(world_normal, world_normal));
    SurfaceInteraction surface;
    surface.position = instance.mesh_to_world * point + instance.entry.position;
    surface.normal = world_normal * (hit.front != 0 ? world_per_mesh_unit : -world_per_mesh_unit);
    surface.smooth_normal = surface.normal;
    surface.flat = true;
    surface.clearance = error * world_per_mesh_unit;
    surface.bulge = 0;
    surface.time = 0;
    surface.point = {hit.instance, hit.triangle, weights};
    surface.material = material_of(instance, hit.triangle);
    if (instance.normals == nullptr) return surface;

    const Corners normals = {normal_of(triangle.rows[0].vertex), normal_of(triangle.rows[1].vertex),
                             normal_of(triangle.rows[2].vertex)};
    const Vec3 blend = normals.a * weights.x + normals.b * weights.y + normals.c * weights.z;
    if (!(dot(blend, blend) > 1e-8f)) return surface;
    const Vec3 smooth = normalize(transposed_times(world_to_mesh, blend));
    surface.smooth_normal = dot(smooth, surface.normal) < 0 ? -smooth : smooth;
    surface.flat = false;

    // The bulge interpolates how far the point lies below each corner's tangent plane.
    const Vec3 up = hit.front != 0 ? normal : -normal;
    const auto depth = [&](Vec3 corner, Vec3 n) {
        return maximum(dot(corner - point, n) * dot(n, up), 0.0f);
    };
    surface.bulge = world_per_mesh_unit *
                    dot(weights, Vec3{depth(corners.a, normals.a), depth(corners.b, normals.b),
                                      depth(corners.c, normals.c)});
    return surface;
}

template <bool moves = false>
RM_FUNCTION SurfaceInteraction surface_at(const Geometry& geometry, const Ray& ray, const Hit& hit,
                                          float time = 0) {
    if constexpr (moves) {
        const Instance instance = instance_at<true>(geometry, hit.instance, time);
        const InstanceMotion& motion = load_constant(geometry.motions + hit.instance);
        SurfaceInteraction surface = surface_on<true>(
            instance, triangles_at(instance.entry, motion, time).at(hit.triangle),
            [&](uint32_t vertex) { return normal_at(instance, motion, vertex, time); }, ray, hit);
        surface.time = time;
        return surface;
    } else {
        const Instance& instance = load_constant(geometry.instances + hit.instance);
        return surface_on<false>(
            instance, load_constant(instance.entry.triangles + hit.triangle),
            [&](uint32_t vertex) { return instance.normals[vertex]; }, ray, hit);
    }
}

}  // namespace raymill
