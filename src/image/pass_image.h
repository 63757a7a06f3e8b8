#pragma once

#include <cstdint>
#include <vector>

#include "kernels/enums.h"

namespace raymill {

constexpr std::size_t size_of(SampleType type) {
    if (type == SampleType::byte) return 1;
    return type == SampleType::word || type == SampleType::half ? 2 : 4;
}

// The pixels of one pass as a file stores them, row by row from the top.
struct PassImage {
    std::uint32_t width = 0;
    std::uint32_t height = 0;
    std::uint32_t channels = 0;
    SampleType type = SampleType::byte;
    std::vector<std::uint8_t> bytes;

    PassImage(std::uint32_t columns, std::uint32_t rows, std::uint32_t depth, SampleType sample)
        : width(columns),
          height(rows),
          channels(depth),
          type(sample),
          bytes(std::size_t{columns} * rows * depth * size_of(sample)) {}

    std::size_t pixel_count() const { return std::size_t{width} * height; }
    std::size_t pixel_bytes() const { return channels * size_of(type); }

    // `Value` must match the image's sample type.
    template <class Value>
    const Value* values() const {
        return reinterpret_cast<const Value*>(bytes.data());
    }
};

}  // namespace raymill
