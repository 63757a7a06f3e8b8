// The kinds of light, and how each is sampled and seen from a point.
#pragma once

#include "kernels/geometry/ray.h"
#include "kernels/math/matrix.h"
#include "kernels/sampling/warp.h"

namespace raymill {

// A spot is a point with a cone. An area light is a parallelogram that is no part of the geometry.
enum class LightKind : uint8_t { point, area, sun, triangle, environment };

struct alignas(16) Light {
    Vec3 position;  // of a point, or of a first corner
    LightKind kind;
    bool double_sided;
    bool textured;  // a triangle whose emission or opacity varies; see `instance`
    Vec3 ab;
    float area;  // or a sun's solid angle, which may be 0
    Vec3 ac;
    float clearance;  // as in SurfaceInteraction, for the whole triangle
    Vec3 normal;      // the way that the light goes
    float density;    // the probability of sampling it, over `area`
    Vec3 emission;    // radiance; intensity for a point; irradiance for a sun of no size
    float inverse_range;
    float cone_scale, cone_offset;  // a point's falloff is (cosine * scale + offset), squared
    uint32_t instance, triangle;
};

struct LightSample {
    Vec3 direction;  // unit length
    Vec3 weight;     // arriving light over the probability of this sample; zero if there is none
    float pdf;       // in solid angle, for MIS; 0 if no BSDF sample can find the light
    Vec3 target;     // where the shadow ray ends, unless the light is distant
    bool distant;
    bool from_object;  // the light is an emissive triangle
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
    return {direction, light.emission * (cone * cone * reach / distance_squared),
            0,         light.position,
            false,     false};
}

// The point `ab_and_ac` of a triangle or an area light, which was picked uniformly.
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
    return {direction,
            light.emission * (light.area * cosine / distance_squared),
            light.density * distance_squared / cosine,
            multiply_add(light.normal, copysignf(clearance, facing), point),
            false,
            light.kind == LightKind::triangle};
}

RM_FUNCTION LightSample sample_sun(const Light& light, Vec2 u) {
    const Vec3 local = sample_cone(light.area / (2 * kPi), u);
    return {transposed_times(basis_around(-light.normal), local),
            light.area > 0 ? light.emission * light.area : light.emission,
            light.density,
            {},
            true,
            false};
}

struct LightHit {
    Vec3 radiance;
    float pdf;  // in solid angle, with which it is sampled
    float t;
};

// What a ray of unit direction, which nothing stops before `t_max`, sees of an area light or a sun.
RM_FUNCTION LightHit intersect_light(const Light& light, const Ray& ray, float t_max) {
    if (light.kind == LightKind::sun) {
        // By the chord, since the cosine of a small angle is all but 1.
        const Vec3 chord = ray.direction + light.normal;
        if (t_max < kFarthest || !(dot(chord, chord) * kPi < light.area)) return {};
        return {light.emission, light.density, 0};
    }
    const float cosine = -dot(ray.direction, light.normal);
    const float t = dot(ray.origin - light.position, light.normal) / cosine;
    if (!(cosine > 0 && t > 0 && t < t_max)) return {};
    const Vec3 on_plane = multiply_add(ray.direction, t, ray.origin - light.position);
    const float u = dot(on_plane, light.ab) / dot(light.ab, light.ab);
    const float v = dot(on_plane, light.ac) / dot(light.ac, light.ac);
    if (!(u >= 0 && u <= 1 && v >= 0 && v <= 1)) return {};
    return {light.emission, light.density * t * t / cosine, t};
}

}  // namespace raymill
