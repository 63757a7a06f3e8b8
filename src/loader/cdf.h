#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace raymill {

// The table that sample_discrete() reads, with probabilities in proportion to `weights`, or equal
// if those are all 0. Every entry gets at least 2^-32.
std::vector<std::uint32_t> build_cdf(std::span<const double> weights);

// The guide that sample_discrete() can read beside such a table.
std::vector<std::uint32_t> build_guide_table(std::span<const std::uint32_t> cdf);

}  // namespace raymill
