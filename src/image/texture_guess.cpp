#include "image/texture_guess.h"

#include "base/affine.h"

namespace raymill {

bool looks_like_normal_map(const ByteImage& image) {
    Double3 total;
    for (std::size_t i = 0; i < image.pixel_count(); ++i) {
        const std::uint8_t* texel = image.at(i, 0);
        total = total + Double3{1.0 * texel[0], 1.0 * texel[1], 1.0 * texel[2]};
    }
    return total.z > 1.25 * std::max(total.x, total.y);
}

bool looks_like_cutout(const ByteImage& image) {
    std::size_t clear = 0;
    std::size_t opaque = 0;
    for (std::size_t i = 3; i < image.values.size(); i += 4) {
        clear += image.values[i] < 16 ? 1u : 0u;
        opaque += image.values[i] > 239 ? 1u : 0u;
    }
    return clear > 0 && opaque > 0 && 4 * (clear + opaque) > 3 * image.pixel_count();
}

bool looks_like_color_map(const ByteImage& image) {
    constexpr int kNoise = 16;  // what lossy compression may leave in a mask
    std::size_t tinted = 0;
    bool is_only_red = true;
    for (std::size_t i = 0; i < image.pixel_count(); ++i) {
        const std::uint8_t* texel = image.at(i, 0);
        const auto [least, most] = std::minmax({texel[0], texel[1], texel[2]});
        tinted += most - least > kNoise ? 1u : 0u;
        is_only_red = is_only_red && texel[1] == 0 && texel[2] == 0;
    }
    return !is_only_red && 10 * tinted > image.pixel_count();
}

ByteImage normals_from_heights(const ByteImage& heights) {
    const std::size_t width = heights.width;
    const std::size_t height = heights.height;
    const double slope_per_step = 0.01 * heights.width / 255 / 2;
    const auto at = [&](std::size_t x, std::size_t y) {
        return slope_per_step * heights.at(x % width, y % height)[1];
    };
    ByteImage normals(heights.width, heights.height);
    for (std::size_t y = 0; y < height; ++y) {
        for (std::size_t x = 0; x < width; ++x) {
            const Double3 n = normalize(Double3{at(x + width - 1, y) - at(x + 1, y),
                                                at(x, y + 1) - at(x, y + height - 1), 1});
            for (std::size_t c = 0; c < 3; ++c)
                normals.at(x, y)[c] = static_cast<std::uint8_t>(std::lround(128 + 127 * n[c]));
            normals.at(x, y)[3] = 255;
        }
    }
    return normals;
}

}  // namespace raymill
