#pragma once

#include <cstdint>
#include <vector>

#include "base/large_array.h"

namespace raymill {

// An RGBA image with interleaved channels, stored row by row from the top.
template <class Value>
struct Image {
    std::uint32_t width = 0;
    std::uint32_t height = 0;
    std::vector<Value> values;

    Image() = default;
    Image(std::uint32_t columns, std::uint32_t rows) : width(columns), height(rows) {
        resize_large(values, 4 * pixel_count());
    }

    std::size_t pixel_count() const { return std::size_t{width} * height; }
    Value* at(std::size_t x, std::size_t y) { return &values[4 * (y * width + x)]; }
    const Value* at(std::size_t x, std::size_t y) const { return &values[4 * (y * width + x)]; }
};

using ByteImage = Image<std::uint8_t>;
using FloatImage = Image<float>;

// Throws an InputError if a file's claimed size is empty or beyond the limits. Decoders call it
// before they allocate.
void check_image_size(std::int64_t width, std::int64_t height);

}  // namespace raymill
