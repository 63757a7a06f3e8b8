#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace raymill {

// A zlib stream at libdeflate's fastest level. Rendered noise gains little from higher ones.
std::vector<std::uint8_t> deflate(std::span<const std::uint8_t> bytes);

}  // namespace raymill
