#include "loader/cdf.h"

#include <numeric>

#include "kernels/sampling/discrete.h"

namespace raymill {

std::vector<std::uint32_t> build_cdf(std::span<const double> weights) {
    const auto count = static_cast<std::uint32_t>(weights.size());
    const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
    std::vector<std::uint32_t> cdf(count);
    double before = 0;
    for (std::uint32_t i = 0; i < count; before += weights[i++])
        cdf[i] = cdf_entry(i, count, before, total);
    return cdf;
}

std::vector<std::uint32_t> build_guide_table(std::span<const std::uint32_t> cdf) {
    const auto count = static_cast<std::uint32_t>(cdf.size());
    std::vector<std::uint32_t> guide(count);
    std::uint32_t entry = 0;
    for (std::uint32_t part = 0; part < count; ++part) {
        const std::uint32_t first = start_of_part(part, count);
        while (entry + 1 < count && cdf[entry + 1] <= first) ++entry;
        guide[part] = entry;
    }
    return guide;
}

}  // namespace raymill
