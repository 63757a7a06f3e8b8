// From the values of a pixel to the numbers that image files store.
#pragma once

#include "kernels/tone.h"

namespace raymill {

// Colour, then the features, which are filtered like it, and then the labels, which are not.
enum class Quantity : uint8_t {
    color,
    albedo,
    roughness,
    metallic,
    normal_filtered,
    depth,
    distance,
    position,
    normal,
    uv,
    instance,
    category,
};

RM_FUNCTION bool is_label(Quantity quantity) { return quantity >= Quantity::depth; }
RM_FUNCTION bool is_feature(Quantity quantity) {
    return quantity != Quantity::color && !is_label(quantity);
}

// Floats hold a value as it is. The integers are PNG's, and hold it as docs/passes.md says.
enum class Encoding : uint8_t { byte, word, half, single };

struct CanvasKind {
    Quantity quantity;
    Encoding encoding;
    uint8_t channels;  // colour in three bytes is blended over the background

    bool operator==(const CanvasKind&) const = default;
};

struct Canvas {
    CanvasKind kind;
    void* values;  // a pixel's channels are together, and the rows start at the top
};

// How values become integers.
struct Development {
    Tone tone;
    Vec3 background;  // sRGB
    double depth_scale;
};

constexpr uint32_t kMostCanvases = 32;

struct Canvases {
    Development development;
    uint32_t count;
    Canvas each[kMostCanvases];
};

// The nearest 16-bit float; it saturates at 65504.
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

// 0 for what is out of range, since a clipped depth would pass for a true one.
RM_FUNCTION uint16_t to_word(float value, double step) {
    const double steps = rint(static_cast<double>(value) / step);
    return static_cast<uint16_t>(steps > 0 && steps <= 65535 ? steps : 0);
}

// The background is blended in after the tone curve, as a trainer does with an RGBA file.
RM_FUNCTION Vec4 displayed_color(Vec4 value, bool blended, const Development& development) {
    const Vec3 shown =
        to_byte(value.w) == 0 ? Vec3{} : to_display(development.tone, value.xyz / value.w);
    if (!blended) return {shown, value.w};
    return {mix(development.background, minimum(shown, splat(1)), value.w), 1};
}

template <Quantity quantity>
RM_FUNCTION Vec4 for_bytes(Vec4 value, uint32_t channels, const Development& development) {
    if constexpr (quantity == Quantity::color) {
        return displayed_color(value, channels == 3, development);
    } else if constexpr (quantity == Quantity::albedo) {
        return {{to_srgb(value.xyz.x), to_srgb(value.xyz.y), to_srgb(value.xyz.z)}, 1};
    } else if constexpr (quantity == Quantity::normal || quantity == Quantity::normal_filtered) {
        return {(value.xyz + splat(1)) * 0.5f, 1};
    } else {
        return value;
    }
}

// Puts a pixel's value on each canvas of its quantity. Colour is premultiplied.
template <Quantity quantity>
RM_FUNCTION void paint(const Canvases& canvases, uint32_t pixel, Vec4 value) {
    constexpr bool kIsLength = quantity == Quantity::depth || quantity == Quantity::distance;
    for (uint32_t i = 0; i < canvases.count; ++i) {
        const Canvas canvas = canvases.each[i];
        if (canvas.kind.quantity != quantity) continue;
        const Encoding encoding = canvas.kind.encoding;
        const uint32_t channels = canvas.kind.channels;
        Vec4 stored = value;
        if (encoding == Encoding::byte)
            stored = for_bytes<quantity>(value, channels, canvases.development);
        for (uint32_t channel = 0; channel < channels; ++channel) {
            const uint64_t at = static_cast<uint64_t>(pixel) * channels + channel;
            const float number = channel == 3 ? stored.w : component(stored.xyz, channel);
            if (encoding == Encoding::byte) {
                static_cast<uint8_t*>(canvas.values)[at] = to_byte(number);
            } else if (encoding == Encoding::word) {
                static_cast<uint16_t*>(canvas.values)[at] =
                    to_word(number, kIsLength ? canvases.development.depth_scale : 1);
            } else if (encoding == Encoding::half) {
                static_cast<uint16_t*>(canvas.values)[at] = to_half(number);
            } else {
                static_cast<float*>(canvas.values)[at] = number;
            }
        }
    }
}

template <Quantity quantity>
RM_FUNCTION void paint(const Canvases& canvases, uint32_t pixel, Vec3 value) {
    paint<quantity>(canvases, pixel, Vec4{value, 0});
}

template <Quantity quantity>
RM_FUNCTION void paint(const Canvases& canvases, uint32_t pixel, float value) {
    paint<quantity>(canvases, pixel, splat(value));
}

}  // namespace raymill
