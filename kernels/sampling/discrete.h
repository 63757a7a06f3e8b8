// Samples a discrete distribution by inverting its CDF.
//
// The table is in 32-bit fixed point, so a tiny entry among millions keeps an exact, non-zero
// probability. Unlike an alias table, inversion keeps the samples stratified.
#pragma once

#include "kernels/math/vector.h"

namespace raymill {

struct DiscreteSample {
    uint32_t index;
    float probability;
    // The random number's position within the entry, rescaled to be uniform again in fixed point.
    uint32_t remainder;
};

// Entry i covers the numbers from cdf[i] up to cdf[i + 1], and the last entry those up to 2^32. The
// CDF starts at 0 and rises strictly.
RM_FUNCTION float entry_probability(const uint32_t* cdf, uint32_t count, uint32_t index) {
    if (count == 1) return 1;
    const uint32_t end = index + 1 < count ? cdf[index + 1] : 0;  // 2^32 wraps to 0
    return static_cast<float>(end - cdf[index]) * 0x1p-32f;
}

// Returns an entry of the CDF, given the sum of the weights before it and of all.
RM_FUNCTION uint32_t cdf_entry(uint32_t index, uint32_t count, double before, double total) {
    const double share = total > 0 ? before / total : index / static_cast<double>(count);
    return index + static_cast<uint32_t>((share < 1 ? share : 1) * (0x1p32 - count));
}

// Returns the first number of one of the `count` parts that a guide table has.
RM_FUNCTION uint32_t start_of_part(uint32_t part, uint32_t count) {
    return static_cast<uint32_t>(((static_cast<uint64_t>(part) << 32) + count - 1) / count);
}

// Finds the entry for `number` by binary search. It must be one of the `span` entries from `index`
// on.
RM_FUNCTION DiscreteSample sample_discrete_among(const uint32_t* cdf, uint32_t count,
                                                 uint32_t number, uint32_t index, uint32_t span) {
    if (count == 1) return {0, 1, number};
    while (span > 1) {
        const uint32_t half = span / 2;
        if (cdf[index + half] <= number) index += half;
        span -= half;
    }
    const float probability = entry_probability(cdf, count, index);
    const float remainder = (static_cast<float>(number - cdf[index]) + 0.5f) / probability;
    return {index, probability, static_cast<uint32_t>(minimum(remainder, 0x1p32f * kBelowOne))};
}

RM_FUNCTION DiscreteSample sample_discrete(const uint32_t* cdf, uint32_t count, uint32_t number) {
    return sample_discrete_among(cdf, count, number, 0, count);
}

// This overload needs fewer steps, thanks to a guide table (Chen and Asau 1974). The range of
// numbers is cut into `count` equal parts, and `guide` holds the entry in which each part begins.
RM_FUNCTION DiscreteSample sample_discrete(const uint32_t* cdf, const uint32_t* guide,
                                           uint32_t count, uint32_t number) {
    const auto part = static_cast<uint32_t>(static_cast<uint64_t>(number) * count >> 32);
    const uint32_t last = part + 1 < count ? guide[part + 1] : count - 1;
    return sample_discrete_among(cdf, count, number, guide[part], last - guide[part] + 1);
}

}  // namespace raymill
