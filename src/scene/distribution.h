#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace raymill {

// The table that pick() reads, with probabilities in proportion to `weights`, or equal if those
// are all 0. Every entry gets at least 2^-32.
std::vector<std::uint32_t> cumulative_starts(std::span<const double> weights);

// The guide that pick() can read beside such a table.
std::vector<std::uint32_t> guide_to(std::span<const std::uint32_t> starts);

}  // namespace raymill
