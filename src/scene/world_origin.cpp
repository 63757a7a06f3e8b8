#include "scene/world_origin.h"

namespace raymill {

double remoteness(const Box& box, Double3 origin) {
    return length(Box{box.low - origin, box.high - origin}.nearest_to_origin()) /
           length(box.size());
}

Double3 choose_origin(std::span<const Box> objects) {
    constexpr std::size_t kMostCandidates = 64;
    const auto digits_lost = [&](Double3 origin) {
        double total = 0;
        for (const Box& box : objects)
            total += std::log10(std::max(remoteness(box, origin) / 10, 1.0));
        return total;
    };
    Double3 best;
    double least = digits_lost(best);
    for (std::size_t i = 0; i < objects.size() && least > 0;
         i += objects.size() / kMostCandidates + 1) {
        const Double3 candidate = objects[i].nearest_to_origin();
        const double lost = digits_lost(candidate);
        if (lost >= least) continue;
        least = lost;
        best = candidate;
    }
    return best;
}

}  // namespace raymill
