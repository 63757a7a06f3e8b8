#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace raymill {

// A set of an image's pixels. Only a box around them is stored.
struct Mask {
    std::uint32_t image_width = 0, image_height = 0;
    std::uint32_t left = 0, top = 0, width = 0, height = 0;
    std::vector<std::uint8_t> flags;  // 0 or 1 for each pixel of the box, row by row

    // The coordinates are the image's, and may lie outside the box.
    bool has(std::uint32_t x, std::uint32_t y) const {
        return x - left < width && y - top < height &&
               flags[std::size_t{y - top} * width + (x - left)] != 0;
    }
};

// Encodes the whole image in 8-bit grey, with 255 in the mask and 0 elsewhere.
std::string encode_png(const Mask& mask);

}  // namespace raymill
