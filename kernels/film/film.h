// The film accumulates a pixel's samples and resolves them to a colour.
#pragma once

#include "kernels/film/backdrop.h"

namespace raymill {

// Samples are added in double precision and in sample order, so the sum does not depend on how a
// frame was cut into waves, and keeps growing at any sample count.
struct alignas(16) PixelSum {
    double r, g, b, coverage;
    double caught;  // Number of samples that hit a shadow catcher.
    double lit;     // Light that reached the shadow catcher.
    double open;    // Light that would have reached the catcher without the objects.
};

// `sample` holds radiance and coverage. The radiance is scaled down until no channel exceeds
// `limit`. On a shadow catcher, the coverage is replaced by the negative of the light that would
// arrive if no object were in the way.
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

// Returns the pixel's premultiplied colour and alpha. A shadow on a shadow catcher is black, and
// its alpha is the share of light that the objects block. It is composited over the environment if
// the environment is visible.
RM_FUNCTION Vec4 resolve(const PixelSum& total, const RenderParams& params,
                         const Environment& environment, uint32_t pixel) {
    const auto mean = [&](double value) { return static_cast<float>(value / params.samples); };
    const Vec4 objects = {{mean(total.r), mean(total.g), mean(total.b)}, mean(total.coverage)};
    if (total.caught == 0) return objects;
    const auto blocked = static_cast<float>(1 - total.lit / total.open);
    // The thresholds reject rounding noise.
    const float shadow = blocked > 1e-5f && total.open > 1e-20 ? blocked : 0;
    if (!environment.visible) return objects + Vec4{{}, shadow} * mean(total.caught);
    const Vec3 direction = camera_ray(params.camera, pixel_center(params, pixel), {}).ray.direction;
    return objects + Vec4{environment_towards(environment, direction).radiance * (1 - shadow), 1} *
                         mean(total.caught);
}

// Writes a pixel whose samples are all in `total`.
template <bool may_have_backdrop = true, PassType pass = PassType::color>
RM_FUNCTION void write_color(const PassBuffers& buffers, const ViewPixel& at, const PixelSum& total,
                             const Environment& environment, const Texture& backdrop) {
    Vec4 color = resolve(total, at.params, environment, at.pixel);
    if (may_have_backdrop && backdrop.width > 0)
        color = over_backdrop(color, backdrop, at.params, at.pixel);
    write_pass<pass>(buffers, at.in_buffers, color);
}

}  // namespace raymill
