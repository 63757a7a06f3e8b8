// Functions that warp the unit square to other domains.
#pragma once

#include "kernels/math/vector.h"

namespace raymill {

// Returns the point of the unit circle at an angle of 2 pi * `turns` from +X.
RM_FUNCTION Vec2 on_circle(float turns) {
    Vec2 p;
    sin_cos_of_turns(turns, p.y, p.x);
    return p;
}

// The inverse of on_circle, from -0.5 to 0.5, for a point at any distance. It takes a fraction of
// the time of atan2f, and is within 1e-7.
RM_FUNCTION float turns_to(Vec2 p) {
    // A minimax fit of atan(t) / (2 pi t) from 0 to 1, in falling powers of t squared.
    constexpr float kTerms[] = {-0.00064530276f, 0.0034795918f, -0.00889871456f, 0.0153460279f,
                                -0.0221362691f,  0.0317459442f, -0.0530461222f,  0.159154832f};
    const float x = fabsf(p.x);
    const float y = fabsf(p.y);
    const float t = minimum(x, y) / maximum(maximum(x, y), 1e-30f);
    float octant = 0;
    for (const float term : kTerms) octant = fmaf(octant, t * t, term);
    const float quadrant = y > x ? 0.25f - octant * t : octant * t;
    return copysignf(p.x < 0 ? 0.5f - quadrant : quadrant, p.y);
}

// Samples a direction about +Z with density z / pi in solid angle.
RM_FUNCTION Vec3 sample_cosine_hemisphere(Vec2 u) {
    const Vec2 p = on_circle(u.y);
    const float radius = sqrtf(u.x);
    return {radius * p.x, radius * p.y, sqrtf(1 - u.x)};
}

// Samples a direction uniformly in the cone about +Z whose edge has z = 1 - depth.
RM_FUNCTION Vec3 sample_cone(float depth, Vec2 u) {
    const float drop = depth * u.x;
    const float radius = sqrtf(drop * (2 - drop));
    const Vec2 p = on_circle(u.y);
    return {radius * p.x, radius * p.y, 1 - drop};
}

RM_FUNCTION Vec3 sample_uniform_hemisphere(Vec2 u) { return sample_cone(1, u); }

// Samples a triangle uniformly, and returns the barycentric weights of its second and third
// corners.
RM_FUNCTION Vec2 sample_triangle(Vec2 u) {
    const float root = sqrtf(u.x);
    return {root * (1 - u.y), root * u.y};
}

// Samples [0, 1] with a linear density that is proportional to `start` at 0 and to `end` at 1.
RM_FUNCTION float sample_linear(float start, float end, float u) {
    const float divisor = start + sqrtf(mix(square(start), square(end), u));
    return divisor > 0 ? minimum(u * (start + end) / divisor, 1.0f) : u;
}

// Veach's power heuristic, written so that one infinite pdf does not produce NaN.
RM_FUNCTION float mis_weight(float own_pdf, float other_pdf) {
    return 1 / (1 + square(other_pdf / own_pdf));
}

}  // namespace raymill
