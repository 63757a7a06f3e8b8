#pragma once

#include "kernels/integrator/scene_view.h"

namespace raymill {

// Lays a pixel's premultiplied colour over the backdrop. The backdrop is scaled to cover the frame,
// about its centre, and is averaged over the pixel.
RM_FUNCTION Vec4 over_backdrop(Vec4 color, const Texture& backdrop, const RenderParams& params,
                               uint32_t pixel) {
    constexpr float kMostTaps = 16;  // along each side
    if (color.w >= 1) return color;
    const Vec2 frame = {static_cast<float>(params.width), static_cast<float>(params.height)};
    const Vec2 image = {static_cast<float>(backdrop.width), static_cast<float>(backdrop.height)};
    const float texels_per_pixel = minimum(image.x / frame.x, image.y / frame.y);
    const float taps = clamp(ceilf(texels_per_pixel - 0.001f), 1, kMostTaps);
    const Vec2 center = pixel_center(params, pixel);
    const auto coordinate = [&](float middle, int tap, float frame_size, float image_size) {
        const float at = middle - 0.5f + (static_cast<float>(tap) + 0.5f) / taps;
        return 0.5f + (at - frame_size / 2) * texels_per_pixel / image_size;
    };
    Vec3 total{};
    for (int y = 0; y < static_cast<int>(taps); ++y) {
        for (int x = 0; x < static_cast<int>(taps); ++x) {
            total += fetch(backdrop, {coordinate(center.x, x, frame.x, image.x),
                                      coordinate(center.y, y, frame.y, image.y)})
                         .xyz;
        }
    }
    return {color.xyz + total * ((1 - color.w) / square(taps)), 1};
}

}  // namespace raymill
