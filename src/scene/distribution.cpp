#include "scene/distribution.h"

#include <numeric>

namespace raymill {

std::vector<std::uint32_t> cumulative_starts(std::span<const double> weights) {
    const auto count = static_cast<double>(weights.size());
    const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
    std::vector<std::uint32_t> starts(weights.size());
    double before = 0;
    for (std::uint32_t i = 0; i < weights.size(); ++i) {
        const double share = total > 0 ? before / total : i / count;
        starts[i] = i + static_cast<std::uint32_t>(share * (0x1p32 - count));
        before += weights[i];
    }
    return starts;
}

}  // namespace raymill
