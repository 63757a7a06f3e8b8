// From a pixel's samples to its colour.
#pragma once

#include "kernels/integrator/scene_view.h"

namespace raymill {

// Samples are added in doubles and in their own order, so the sum does not depend on how a frame
// was cut into waves, and does not stall at any sample count.
struct alignas(16) PixelSum {
    double r, g, b, coverage;
    double caught;  // samples that met a shadow catcher,
    double lit;     // the light that reached it,
    double open;    // and the light that would have without the objects
};

// `sample` is radiance and coverage, and no channel of it counts for more than `limit`. On a shadow
// catcher, the coverage is instead the negative of the light that would reach it in the open.
RM_FUNCTION void add_sample(PixelSum& pixel, Vec4 sample, float limit) {
    Vec3 radiance = minimum(maximum(sample.xyz, splat(0)), splat(1e30f));  // NaN becomes 0
    if (sample.w < 0) {
        pixel.caught += 1;
        pixel.lit += static_cast<double>(average(radiance));
        pixel.open -= static_cast<double>(maximum(sample.w, -1e30f));
        return;
    }
    if (largest(radiance) > limit) radiance = radiance * (limit / largest(radiance));
    pixel.r += static_cast<double>(radiance.x);
    pixel.g += static_cast<double>(radiance.y);
    pixel.b += static_cast<double>(radiance.z);
    pixel.coverage += static_cast<double>(sample.w);
}

// The pixel's premultiplied colour and alpha. A caught shadow is black, as opaque as the share of
// light that the objects take away, and lies over the environment if that is visible.
RM_FUNCTION Vec4 resolve(const PixelSum& total, const RenderParams& params,
                         const Environment& environment, uint32_t pixel) {
    const auto mean = [&](double value) { return static_cast<float>(value / params.samples); };
    const Vec4 objects = {{mean(total.r), mean(total.g), mean(total.b)}, mean(total.coverage)};
    if (total.caught == 0) return objects;
    const auto blocked = static_cast<float>(1 - total.lit / total.open);
    const float shadow = blocked > 1e-5f && total.open > 1e-20 ? blocked : 0;  // not rounding noise
    if (!environment.visible) return objects + Vec4{{}, shadow} * mean(total.caught);
    const Vec3 direction = camera_ray(params.camera, pixel_center(params, pixel), {}).ray.direction;
    return objects + Vec4{environment_towards(environment, direction).radiance * (1 - shadow), 1} *
                         mean(total.caught);
}

}  // namespace raymill
