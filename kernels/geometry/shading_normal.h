// Shading normals disagree with geometric normals, which usually causes black fringes and a stepped
// shadow terminator. These functions prevent both without losing light.
#pragma once

#include "kernels/geometry/surface.h"
#include "kernels/math/dual.h"

namespace raymill {

// Tilts a shading normal towards the geometric normal, just enough that the reflection of `wo`
// stays above the triangle. Without this, silhouettes reflect the inside of the mesh.
template <class Vector>
RM_FUNCTION Vector keep_reflection_outside(Vector shading_normal, Vec3 normal, Vec3 wo) {
    const float up = maximum(dot(wo, normal), 1e-6f);
    const float least = minimum(0.9f * up, 0.01f);
    if (dot(reflect(wo, detach(shading_normal)), normal) >= least && dot(wo, shading_normal) > 0.0f)
        return shading_normal;
    const Vector lean = shading_normal - normal * dot(shading_normal, normal);
    if (!(dot(lean, lean) > 1e-10f)) return normal;
    // Reflected about normal + slope * normalize(lean), `wo` has the height 2 (up + slope * along)
    // / (1 + slope^2) - up. Solve for the slope at which that height is `least`.
    const auto along = dot(wo, normalize(lean));
    const auto slope =
        (along + safe_sqrt(square(along) + square(up) - square(least))) / (up + least);
    return normalize(normal + normalize(lean) * slope);
}

// Transforms a normal map's tangent-space normal to world space. The result is on the same side as
// the surface's other normals.
template <class Vector>
RM_FUNCTION Vector apply_normal_map(const Instance& instance, const SurfaceInteraction& surface,
                                    Vector tangent_normal, bool front) {
    if (instance.tangents == nullptr) return surface.smooth_normal;
    const Vec4 stored = interpolate(instance.tangents, instance, surface.point);
    const Vec3 normal = front ? surface.smooth_normal : -surface.smooth_normal;
    const Vec3 along = instance.mesh_to_world * stored.xyz;
    const Vec3 across = cross(normal, along);
    if (!(dot(across, across) > 1e-10f * dot(along, along))) return surface.smooth_normal;

    const Mat3& m = instance.mesh_to_world;
    const bool mirrored = dot(normalize(m.x), cross(normalize(m.y), normalize(m.z))) < 0;
    const Vec3 bitangent = normalize(across);
    const float sign = (stored.w < 0) != mirrored ? -1.0f : 1.0f;
    const Vector mapped = normalize(cross(bitangent, normal) * tangent_normal.x +
                                    bitangent * (sign * tangent_normal.y) +
                                    normal * maximum(tangent_normal.z, 0.01f));
    return front ? mapped : -mapped;
}

// Returns the share of light from `direction` that the bumps of a normal map let through (Chiang,
// Li and Burley 2019). The share falls smoothly to 0 at the horizon, where the mesh would cut the
// light off.
template <class Vector>
RM_FUNCTION auto bump_visibility(Vector mapped_normal, Vec3 smooth_normal, Vec3 direction) {
    const auto ratio =
        clamp(dot(smooth_normal, direction) / maximum(dot(mapped_normal, direction), 1e-6f), 0, 1);
    return ratio + ratio * ratio * (1 - ratio);
}

// Returns the origin of a reflected or transmitted ray. A grazing reflection starts from the curved
// surface that the vertex normals describe, so that a triangle does not shadow light which its
// normals still face (Hanika 2021). Steeper reflections start at the triangle, which preserves
// contact shadows.
RM_FUNCTION Vec3 offset_ray_origin(const SurfaceInteraction& surface, Vec3 direction,
                                   bool transmitted) {
    const float grazing = clamp(1 - 10 * dot(direction, surface.normal), 0, 1);
    const float height =
        transmitted ? -surface.clearance : surface.clearance + surface.bulge * grazing;
    return multiply_add(surface.normal, height, surface.position);
}

}  // namespace raymill
