#include "loader/cdf.h"

#include <numeric>

namespace raymill {

std::vector<std::uint32_t> build_cdf(std::span<const double> weights) {
    const auto count = static_cast<double>(weights.size());
    const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
    std::vector<std::uint32_t> cdf(weights.size());
    double before = 0;
    for (std::uint32_t i = 0; i < weights.size(); ++i) {
        const double share = total > 0 ? before / total : i / count;
        cdf[i] = i + static_cast<std::uint32_t>(share * (0x1p32 - count));
        before += weights[i];
    }
    return cdf;
}

std::vector<std::uint32_t> build_guide_table(std::span<const std::uint32_t> cdf) {
    const std::size_t count = cdf.size();
    std::vector<std::uint32_t> guide(count);
    std::uint32_t entry = 0;
    for (std::uint64_t part = 0; part < count; ++part) {
        const std::uint64_t first = ((part << 32) + count - 1) / count;
        while (entry + 1 < count && cdf[entry + 1] <= first) ++entry;
        guide[part] = entry;
    }
    return guide;
}

}  // namespace raymill
