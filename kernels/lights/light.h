// The kinds of light, with the functions that sample and intersect each kind.
#pragma once

#include "kernels/geometry/surface.h"
#include "kernels/sampling/warp.h"

namespace raymill {

// A spot light is a point light with a cone. An area light is a parallelogram that is not part of
// the scene's geometry.
//
// A portal is a parallelogram through which the environment is sampled. The kind `tree` stands for
// all the lights of the light tree.
enum class LightKind : uint8_t { point, area, sun, triangle, environment, portal, tree };

struct alignas(16) Light {
    Vec3 position;  // A point light's position, or the first corner of a flat light.
    LightKind kind;
    bool double_sided;
    // True for a triangle whose emission or opacity varies. `instance` and `triangle` locate it.
    bool textured;
    Vec3 ab;
    float area;  // For a sun, this is the solid angle, which may be 0.
    Vec3 ac;
    float clearance;  // Like SurfaceInteraction::clearance, but valid for the whole triangle.
    Vec3 normal;      // The direction in which the light emits.
    float density;    // The probability of choosing this light, divided by `area`.
    // Radiance in general, intensity for a point light, and irradiance for a sun of zero size.
    Vec3 emission;
    float inverse_range;
    // A point light's angular falloff is (cosine * cone_scale + cone_offset)^2.
    float cone_scale, cone_offset;
    uint32_t instance;
    union {
        uint32_t triangle;
        uint32_t parameter;  // of another kind of light: its `emission`; see gradient/parameters.h
    };
};

// Sets all of a triangle's place but its area.
RM_FUNCTION void place_triangle(Light& light, const Instance& instance, const Triangle& triangle) {
    const Corners corners = corners_of(triangle);
    const Vec3 normal = normalize(cross(corners.b - corners.a, corners.c - corners.a));
    const Vec3 world_normal = transposed_times(instance.entry.world_to_mesh, normal);
    const Vec3 farthest =
        maximum(maximum(absolute(corners.a), absolute(corners.b)), absolute(corners.c));
    // The error is doubled, since the point on the light is itself put together from rounded
    // vectors.
    const float error = 2 * plane_error(corners, normal, round_trip_error(instance, farthest));
    light.position = instance.mesh_to_world * corners.a + instance.entry.position;
    light.ab = instance.mesh_to_world * (corners.b - corners.a);
    light.ac = instance.mesh_to_world * (corners.c - corners.a);
    light.normal = normalize(world_normal);
    light.clearance = error / length(world_normal);
}

// Takes a triangle to where it is at this time. Its density stays, since MIS needs only that both
// of its strategies use the same one.
RM_FUNCTION void move_triangle(Light& light, const Geometry& geometry, float time) {
    const InstanceMotion& motion = load_constant(geometry.motions + light.instance);
    if (motion.segments == 0 && motion.mesh_segments == 0) return;
    const Instance instance = instance_at<true>(geometry, light.instance, time);
    place_triangle(light, instance, triangles_at(instance.entry, motion, time).at(light.triangle));
    light.clearance *= kErrorOfMotion;
    light.area = length(cross(light.ab, light.ac)) / 2;
}

struct LightSample {
    Vec3 direction;  // unit length
    // The arriving light divided by the sample's probability, or zero if no light arrives.
    Vec3 weight;
    float pdf;    // in solid angle, for MIS; 0 if no BSDF sample can find the light
    Vec3 target;  // where the shadow ray ends, unless the light is distant
    bool distant;
    bool from_object;  // the light is an emissive triangle

    // Only gradients need the rest.
    float scale;  // `weight` for an emission of 1
    LightKind kind;
    uint32_t parameter;  // of a point, a sun or an area light
    MeshPoint point;     // on a triangle
    uint32_t light;      // its index in the table, unless it is the environment
};

// The cone and the range fade as KHR_lights_punctual recommends.
RM_FUNCTION LightSample sample_point(const Light& light, Vec3 from) {
    const Vec3 span = light.position - from;
    const float distance_squared = dot(span, span);
    if (!(distance_squared > 0)) return {};
    const Vec3 direction = normalize(span);
    const float cone =
        clamp(light.cone_offset - dot(direction, light.normal) * light.cone_scale, 0, 1);
    const float reach = clamp(1 - square(distance_squared * square(light.inverse_range)), 0, 1);
    const float scale = cone * cone * reach / distance_squared;
    return {direction, light.emission * scale, 0, light.position, false, false, scale};
}

// Builds the sample for a uniformly chosen point of a triangle or an area light. `ab_and_ac` holds
// the point's coordinates along the two edges.
RM_FUNCTION LightSample sample_flat(const Light& light, Vec3 from, Vec2 ab_and_ac) {
    const Vec3 point = light.position + multiply_add(light.ab, ab_and_ac.x, light.ac * ab_and_ac.y);
    const Vec3 span = point - from;
    const float distance_squared = dot(span, span);
    const Vec3 direction = span * inverse_sqrt(distance_squared);
    const float facing = -dot(direction, light.normal);
    const float cosine = light.double_sided ? fabsf(facing) : facing;
    if (!(cosine > 0)) return {};

    const float clearance =
        light.clearance + 8 * kRoundoff * dot(absolute(light.normal), absolute(span));
    const float scale = light.area * cosine / distance_squared;
    return {direction,
            light.emission * scale,
            light.density * distance_squared / cosine,
            multiply_add(light.normal, copysignf(clearance, facing), point),
            false,
            light.kind == LightKind::triangle,
            scale};
}

RM_FUNCTION LightSample sample_sun(const Light& light, Vec2 u) {
    const Vec3 local = sample_cone(light.area / (2 * kPi), u);
    const float scale = light.area > 0 ? light.area : 1;
    return {transposed_times(basis_around(-light.normal), local),
            light.emission * scale,
            light.density,
            {},
            true,
            false,
            scale};
}

struct LightHit {
    Vec3 radiance;
    float pdf;  // The solid-angle density with which light sampling picks this direction.
    float t;
};

RM_FUNCTION LightHit intersect_sun(const Light& light, const Ray& ray, float t_max) {
    // The test uses the chord, since the cosine of a small angle is too close to 1 for a float.
    const Vec3 chord = ray.direction + light.normal;
    if (t_max < kFarthest || !(dot(chord, chord) * kPi < light.area)) return {};
    return {light.emission, light.density, 0};
}

RM_FUNCTION LightHit intersect_area(const Light& light, const Ray& ray, float t_max) {
    const float cosine = -dot(ray.direction, light.normal);
    const float t = dot(ray.origin - light.position, light.normal) / cosine;
    if (!(cosine > 0 && t > 0 && t < t_max)) return {};
    const Vec3 on_plane = multiply_add(ray.direction, t, ray.origin - light.position);
    const float u = dot(on_plane, light.ab) / dot(light.ab, light.ab);
    const float v = dot(on_plane, light.ac) / dot(light.ac, light.ac);
    if (!(u >= 0 && u <= 1 && v >= 0 && v <= 1)) return {};
    return {light.emission, light.density * t * t / cosine, t};
}

// The ray must have a unit direction, and be unoccluded up to `t_max`.
RM_FUNCTION LightHit intersect_light(const Light& light, const Ray& ray, float t_max) {
    switch (light.kind) {
        case LightKind::sun:
            return intersect_sun(light, ray, t_max);
        case LightKind::area:
            return intersect_area(light, ray, t_max);
        case LightKind::point:        // No ray can hit a point.
        case LightKind::triangle:     // Traversal finds triangles.
        case LightKind::environment:  // The integrator looks the environment up on a miss.
        case LightKind::portal:
        case LightKind::tree:
            break;
    }
    return {};
}

}  // namespace raymill
