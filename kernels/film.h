// From a pixel's samples to the values that image files store.
#pragma once

#include "kernels/scene.h"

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

// The nearest 16-bit float to a value that is not negative; it saturates at 65504.
RM_FUNCTION uint16_t to_half(float value) {
    if (value < 0x1p-14f) return static_cast<uint16_t>(rintf(value * 0x1p24f));
    const uint32_t bits = reinterpret_bits<uint32_t>(minimum(value, 65504.0f)) - (112u << 23);
    return static_cast<uint16_t>((bits + 0xfffu + ((bits >> 13) & 1)) >> 13);
}

RM_FUNCTION uint8_t to_byte(float value) {
    return static_cast<uint8_t>(rintf(clamp(value, 0, 1) * 255));
}

// Four values a pixel in each, row by row from the top.
struct FilmOutput {
    uint16_t* linear;  // half floats, premultiplied
    uint8_t* display;  // sRGB, straight alpha
};

// The pixel's premultiplied colour and alpha. A caught shadow is black, as opaque as the share of
// light that the objects take away, and lies over the environment if that is visible.
RM_FUNCTION Vec4 resolve(const PixelSum& total, const Shot& shot, const Environment& environment,
                         uint32_t pixel) {
    const auto mean = [&](double value) { return static_cast<float>(value / shot.samples); };
    const Vec4 objects = {{mean(total.r), mean(total.g), mean(total.b)}, mean(total.coverage)};
    if (total.caught == 0) return objects;
    const auto blocked = static_cast<float>(1 - total.lit / total.open);
    const float shadow = blocked > 1e-5f && total.open > 1e-20 ? blocked : 0;  // not rounding noise
    if (!environment.visible) return objects + Vec4{{}, shadow} * mean(total.caught);
    const Vec3 direction = camera_ray(shot.camera, pixel_center(shot, pixel), {}).ray.direction;
    return objects + Vec4{environment_towards(environment, direction).radiance * (1 - shadow), 1} *
                         mean(total.caught);
}

RM_FUNCTION void develop(Vec4 value, const Tone& tone, uint32_t pixel, const FilmOutput& output) {
    uint16_t* linear = output.linear + 4 * static_cast<uint64_t>(pixel);
    uint8_t* display = output.display + 4 * static_cast<uint64_t>(pixel);
    linear[3] = to_half(value.w);
    display[3] = to_byte(value.w);
    const Vec3 shown = display[3] == 0 ? Vec3{} : to_display(tone, value.xyz / value.w);
    for (uint32_t channel = 0; channel < 3; ++channel) {
        linear[channel] = to_half(component(value.xyz, channel));
        display[channel] = to_byte(component(shown, channel));
    }
}

}  // namespace raymill
