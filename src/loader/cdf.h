#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace raymill {

// Builds the CDF that sample_discrete() reads. The probabilities are proportional to `weights`, or
// equal if all weights are 0. Every entry gets a probability of at least 2^-32.
std::vector<std::uint32_t> build_cdf(std::span<const double> weights);

// Builds the guide table that shortens sample_discrete()'s search of a CDF.
std::vector<std::uint32_t> build_guide_table(std::span<const std::uint32_t> cdf);

}  // namespace raymill
