// Converts the values of a pixel to the sample types that image files store.
#pragma once

#include "kernels/film/passes.h"
#include "kernels/film/tone.h"

namespace raymill {

struct PassBuffer {
    PassFormat format;
    void*
        values;  // Channels are interleaved, the top row comes first, and images follow each other.
};

// The settings that map linear values to the integers of a PNG file.
struct DisplayTransform {
    Tone tone;
    Vec3 background;  // sRGB
    double depth_scale;
};

// A frame may need each pass as EXR and as PNG, colour as JPEG, the instance ids for its bounding
// boxes, and three inputs for the denoiser.
constexpr uint32_t kMostPassBuffers = 2 * kPassCount + 5;

struct PassBuffers {
    DisplayTransform display;
    uint32_t count;
    PassBuffer each[kMostPassBuffers];
};

// Rounds to the nearest 16-bit float, and saturates at 65504.
RM_FUNCTION uint16_t to_half(float value) {
    const uint32_t sign = value < 0 ? 0x8000u : 0;
    const float size = fabsf(value);
    if (size < 0x1p-14f)
        return static_cast<uint16_t>(sign | static_cast<uint32_t>(rintf(size * 0x1p24f)));
    const uint32_t bits = reinterpret_bits<uint32_t>(minimum(size, 65504.0f)) - (112u << 23);
    return static_cast<uint16_t>(sign | (bits + 0xfffu + ((bits >> 13) & 1)) >> 13);
}

RM_FUNCTION uint8_t to_byte(float value) {
    return static_cast<uint8_t>(rintf(clamp(value, 0, 1) * 255));
}

// Returns 0 for a value that is out of range, since a clipped depth would look like a true one.
RM_FUNCTION uint16_t to_word(float value, double step) {
    const double steps = rint(static_cast<double>(value) / step);
    return static_cast<uint16_t>(steps > 0 && steps <= 65535 ? steps : 0);
}

// The background is blended in after the tone curve, as a trainer does with an RGBA file.
RM_FUNCTION Vec4 displayed_color(Vec4 value, bool blended, const DisplayTransform& display) {
    const Vec3 shown =
        to_byte(value.w) == 0 ? Vec3{} : to_display(display.tone, value.xyz / value.w);
    if (!blended) return {shown, value.w};
    return {mix(display.background, minimum(shown, splat(1)), value.w), 1};
}

template <PassType pass>
RM_FUNCTION Vec4 for_bytes(Vec4 value, uint32_t channels, const DisplayTransform& display) {
    if constexpr (kPngEncodingOf<pass> == PngEncoding::display) {
        return displayed_color(value, channels == 3, display);
    } else if constexpr (kPngEncodingOf<pass> == PngEncoding::srgb) {
        return {{to_srgb(value.xyz.x), to_srgb(value.xyz.y), to_srgb(value.xyz.z)}, 1};
    } else if constexpr (kPngEncodingOf<pass> == PngEncoding::direction) {
        return {(value.xyz + splat(1)) * 0.5f, 1};
    } else {
        return value;
    }
}

// Writes a pixel's value to every buffer of this pass. Colour is premultiplied.
template <PassType pass>
RM_FUNCTION void write_pass(const PassBuffers& buffers, uint64_t pixel, Vec4 value) {
    constexpr bool kIsLength = kPngEncodingOf<pass> == PngEncoding::length;
    for (uint32_t i = 0; i < buffers.count; ++i) {
        const PassBuffer buffer = buffers.each[i];
        if (buffer.format.pass != pass) continue;
        const SampleType type = buffer.format.type;
        const uint32_t channels = buffer.format.channels;
        Vec4 stored = value;
        if (type == SampleType::byte) stored = for_bytes<pass>(value, channels, buffers.display);
        for (uint32_t channel = 0; channel < channels; ++channel) {
            const uint64_t at = pixel * channels + channel;
            const float number = channel == 3 ? stored.w : component(stored.xyz, channel);
            if (type == SampleType::byte) {
                static_cast<uint8_t*>(buffer.values)[at] = to_byte(number);
            } else if (type == SampleType::word) {
                static_cast<uint16_t*>(buffer.values)[at] =
                    to_word(number, kIsLength ? buffers.display.depth_scale : 1);
            } else if (type == SampleType::half) {
                static_cast<uint16_t*>(buffer.values)[at] = to_half(number);
            } else if (type == SampleType::integer) {
                static_cast<uint32_t*>(buffer.values)[at] = static_cast<uint32_t>(number);
            } else {
                static_cast<float*>(buffer.values)[at] = number;
            }
        }
    }
}

template <PassType pass>
RM_FUNCTION void write_pass(const PassBuffers& buffers, uint64_t pixel, Vec3 value) {
    write_pass<pass>(buffers, pixel, Vec4{value, 0});
}

template <PassType pass>
RM_FUNCTION void write_pass(const PassBuffers& buffers, uint64_t pixel, float value) {
    write_pass<pass>(buffers, pixel, splat(value));
}

}  // namespace raymill
