// The steps before and after the denoiser. It is shown each image as if the objects covered every
// pixel, so that transparent pixels do not darken their edges.
#pragma once

#include "kernels/film/pass_buffer.h"

namespace raymill {

// One image's colour and guides, as the passes kDenoiserInputs give them.
struct NoisyImage {
    uint32_t width, height;
    const Vec4* color;
    const Vec3 *albedo, *normal;

    RM_FUNCTION uint32_t pixel_count() const { return width * height; }
};

struct PixelPlace {
    int x, y;  // negative for none
};

// Each array has an entry for each pixel.
struct DenoiserArrays {
    PixelPlace* nearest;  // the nearest pixel that an object covers
    Vec3 *color, *albedo, *normal;
    Vec3* denoised;
};

// Passes each pixel's nearest on to its neighbours along a line, once in each direction. All rows
// and then all columns give the exact Manhattan distance transform (Rosenfeld and Pfaltz 1966).
RM_FUNCTION void spread_nearest(PixelPlace* nearest, uint32_t width, PixelPlace at, PixelPlace step,
                                uint32_t count) {
    for (int sign = 1; sign >= -1; sign -= 2) {
        PixelPlace best{-1, -1};
        for (uint32_t i = 0; i < count; ++i) {
            if (i > 0) at = {at.x + sign * step.x, at.y + sign * step.y};
            const auto distance = [&](PixelPlace to) {
                return abs(to.x - at.x) + abs(to.y - at.y);
            };
            PixelPlace& own =
                nearest[static_cast<uint32_t>(at.y) * width + static_cast<uint32_t>(at.x)];
            if (own.x >= 0 && (best.x < 0 || distance(own) <= distance(best))) best = own;
            own = best;
        }
    }
}

RM_FUNCTION void find_nearest_in_row(const NoisyImage& image, PixelPlace* nearest, uint32_t row) {
    const auto y = static_cast<int>(row);
    for (uint32_t x = 0; x < image.width; ++x) {
        const uint32_t pixel = row * image.width + x;
        nearest[pixel] = {image.color[pixel].w > 0 ? static_cast<int>(x) : -1, y};
    }
    spread_nearest(nearest, image.width, {0, y}, {1, 0}, image.width);
}

RM_FUNCTION void find_nearest_in_column(const NoisyImage& image, PixelPlace* nearest,
                                        uint32_t column) {
    spread_nearest(nearest, image.width, {static_cast<int>(column), 0}, {0, 1}, image.height);
}

// An empty pixel takes the values of its mirror image in the nearest edge. Copies of the edge
// itself would be streaks, which a denoiser takes for detail.
RM_FUNCTION void fill_denoiser_input(const NoisyImage& image, const DenoiserArrays& arrays,
                                     uint32_t pixel) {
    uint32_t source = pixel;
    if (const PixelPlace edge = arrays.nearest[pixel]; edge.x >= 0) {
        const auto edge_x = static_cast<uint32_t>(edge.x);
        const auto edge_y = static_cast<uint32_t>(edge.y);
        const uint32_t x = 2 * edge_x - pixel % image.width;
        const uint32_t y = 2 * edge_y - pixel / image.width;
        const bool is_covered =
            x < image.width && y < image.height && image.color[y * image.width + x].w > 0;
        source = is_covered ? y * image.width + x : edge_y * image.width + edge_x;
    }
    const Vec4 color = image.color[source];
    const float scale = color.w > 0 ? 1 / color.w : 0;
    arrays.color[pixel] = color.xyz * scale;
    arrays.albedo[pixel] = image.albedo[source] * scale;
    arrays.normal[pixel] = image.normal[source] * scale;
}

// The background has no noise to lose, and must not gain the objects' light.
RM_FUNCTION void write_denoised(const NoisyImage& image, const Vec3* denoised,
                                const PassBuffers& buffers, uint32_t pixel) {
    const Vec4 noisy = image.color[pixel];
    const bool is_background = largest(absolute(image.normal[pixel])) == 0;
    const Vec3 color = is_background ? noisy.xyz : denoised[pixel] * noisy.w;
    write_pass<PassType::color>(buffers, pixel, Vec4{maximum(color, splat(0)), noisy.w});
}

}  // namespace raymill
