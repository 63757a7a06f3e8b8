// An RGBA image of bytes or floats, and its sampler state. The GPU filters it in hardware, and the
// CPU does the same in software. There are no mipmaps, because a pixel's many samples do the
// filtering.
#pragma once

#include "kernels/enums.h"
#include "kernels/math/vector.h"

namespace raymill {

struct alignas(16) Texture {
    union {
        const uint8_t* texels;  // on the CPU
        uint64_t object;        // on the GPU: a cudaTextureObject_t
    };
    uint32_t width, height;
    // The rows map (u, v, 1) to image coordinates, which have (0, 0) at the top left.
    Vec3 u_row;
    Wrap wrap_u, wrap_v;
    bool nearest;
    bool srgb;
    Vec3 v_row;
    uint8_t uv_set;
    uint8_t channel;  // The channel that a scalar property reads.
    bool is_float;    // Each texel is a Vec4.
};

RM_FUNCTION uint32_t wrapped(float index, uint32_t size, Wrap wrap) {
    const auto whole = static_cast<int>(clamp(index, -1e9f, 1e9f));
    const auto count = static_cast<int>(size);
    if (whole >= 0 && whole < count) return static_cast<uint32_t>(whole);
    if (wrap == Wrap::clamp) return whole < 0 ? 0 : size - 1;
    const int period = wrap == Wrap::mirror ? 2 * count : count;
    const int within = (whole % period + period) % period;
    return static_cast<uint32_t>(within < count ? within : period - 1 - within);
}

// The four texels that a bilinear lookup blends.
struct Footprint {
    uint32_t left, right, top, bottom;
    Vec2 fraction;  // the weights of the right and the bottom ones
};

RM_FUNCTION Footprint footprint_of(const Texture& texture, Vec2 uv) {
    const float shift = texture.nearest ? 0 : 0.5f;
    const float x = uv.x * static_cast<float>(texture.width) - shift;
    const float y = uv.y * static_cast<float>(texture.height) - shift;
    const float left = floorf(x);
    const float top = floorf(y);
    return {wrapped(left, texture.width, texture.wrap_u),
            wrapped(left + 1, texture.width, texture.wrap_u),
            wrapped(top, texture.height, texture.wrap_v),
            wrapped(top + 1, texture.height, texture.wrap_v),
            texture.nearest ? Vec2{} : Vec2{clamp(x - left, 0, 1), clamp(y - top, 0, 1)}};
}

#ifdef __CUDA_ARCH__

RM_FUNCTION Vec4 fetch(const Texture& texture, Vec2 uv) {
    const float4 texel = tex2D<float4>(texture.object, uv.x, uv.y);
    return {{texel.x, texel.y, texel.z}, texel.w};
}

#else

inline Vec4 texel_at(const Texture& texture, uint32_t x, uint32_t y) {
    static const struct Decoding {
        float values[2][256];
        Decoding() : values() {
            for (int i = 0; i < 256; ++i) {
                const float c = static_cast<float>(i) / 255;
                values[0][i] = c;
                values[1][i] = c <= 0.04045f ? c / 12.92f : powf((c + 0.055f) / 1.055f, 2.4f);
            }
        }
    } decoding;
    const uint64_t index = static_cast<uint64_t>(y) * texture.width + x;
    if (texture.is_float) return reinterpret_cast<const Vec4*>(texture.texels)[index];
    const uint8_t* texel = texture.texels + 4 * index;
    const float* color = decoding.values[texture.srgb ? 1 : 0];
    return {{color[texel[0]], color[texel[1]], color[texel[2]]}, decoding.values[0][texel[3]]};
}

inline Vec4 fetch(const Texture& texture, Vec2 uv) {
    const Footprint at = footprint_of(texture, uv);
    if (texture.nearest) return texel_at(texture, at.left, at.top);
    const auto along = [&](uint32_t row) {
        return mix(texel_at(texture, at.left, row), texel_at(texture, at.right, row),
                   at.fraction.x);
    };
    return mix(along(at.top), along(at.bottom), at.fraction.y);
}

#endif

}  // namespace raymill
