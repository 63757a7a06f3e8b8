// From a pixel's samples to the values that image files store.
#pragma once

#include "kernels/math/vector.h"

namespace raymill {

// Samples are added in doubles and in their own order, so the sum does not depend on how a frame
// was cut into waves, and does not stall at any sample count.
struct alignas(16) PixelSum {
    double r, g, b, coverage;
};

// `sample` is radiance and coverage. No channel of it counts for more than `limit`.
RM_FUNCTION void add_sample(PixelSum& pixel, Vec4 sample, float limit) {
    Vec3 radiance = minimum(maximum(sample.xyz, splat(0)), splat(1e30f));  // NaN becomes 0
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

RM_FUNCTION float to_srgb(float linear) {
    return linear <= 0.0031308f ? 12.92f * linear : 1.055f * powf(linear, 1 / 2.4f) - 0.055f;
}

// Four values a pixel in each, row by row from the top.
struct FilmOutput {
    uint16_t* linear;  // half floats, premultiplied
    uint8_t* display;  // sRGB, straight alpha
};

RM_FUNCTION void develop(const PixelSum& total, uint32_t samples, uint32_t pixel,
                         const FilmOutput& output) {
    const auto mean = [samples](double value) { return static_cast<float>(value / samples); };
    const float color[3] = {mean(total.r), mean(total.g), mean(total.b)};
    const float alpha = mean(total.coverage);
    uint16_t* linear = output.linear + 4 * static_cast<uint64_t>(pixel);
    uint8_t* display = output.display + 4 * static_cast<uint64_t>(pixel);
    linear[3] = to_half(alpha);
    display[3] = to_byte(alpha);
    for (int channel = 0; channel < 3; ++channel) {
        linear[channel] = to_half(color[channel]);
        display[channel] = display[3] == 0 ? 0 : to_byte(to_srgb(color[channel] / alpha));
    }
}

}  // namespace raymill
