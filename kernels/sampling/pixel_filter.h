// Pixel filters are applied by filter importance sampling: a pixel's samples are placed with the
// filter as their density. Every sample then has the same weight, and belongs to only one pixel.
#pragma once

#include "kernels/enums.h"
#include "kernels/sampling/warp.h"

namespace raymill {

constexpr float kGaussianSigma = 0.5f;  // in pixels; the filter is truncated at four sigma
constexpr float kBlackmanHarrisWidth = 3;

// Inverts the integral of the four-term window, by bisection and a last linear step.
RM_FUNCTION float sample_blackman_harris(float u) {
    Vec2 low = {0, 0};  // a position in the window, and the integral up to it
    Vec2 high = {1, 1};
    for (int step = 0; step < 8; ++step) {
        const float x = 0.5f * (low.x + high.x);
        const Vec2 p = on_circle(x);
        const float waves = -0.48829f + 0.14128f * p.x - (0.01168f / 3) * (4 * p.x * p.x - 1);
        const Vec2 middle = {x, x + p.y * waves / (2 * kPi * 0.35875f)};
        if (middle.y <= u) {
            low = middle;
        } else {
            high = middle;
        }
    }
    return (mix(low.x, high.x, (u - low.y) / (high.y - low.y)) - 0.5f) * kBlackmanHarrisWidth;
}

// Returns a sample's offset from the centre of its pixel.
RM_FUNCTION Vec2 sample_filter(PixelFilter filter, Vec2 u) {
    if (filter == PixelFilter::box) return {u.x - 0.5f, u.y - 0.5f};
    if (filter == PixelFilter::blackman_harris)
        return {sample_blackman_harris(u.x), sample_blackman_harris(u.y)};
    const float radius = kGaussianSigma * safe_sqrt(-2 * logf(1 - u.x * (1 - expf(-8))));
    const Vec2 around = on_circle(u.y);
    return {radius * around.x, radius * around.y};
}

}  // namespace raymill
