#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace raymill {

// Compresses to a zlib stream at libdeflate's fastest level. Noisy renders gain little from higher
// levels.
std::vector<std::uint8_t> deflate(std::span<const std::uint8_t> bytes);

}  // namespace raymill
