#include "scene/world_origin.h"

#include <utility>
#include <vector>

namespace raymill {

double remoteness(const Box& box, Double3 origin) {
    return length(Box{box.low - origin, box.high - origin}.nearest_to_origin()) /
           length(box.size());
}

Double3 choose_origin(std::span<const Box> objects) {
    constexpr std::size_t kMostCandidates = 64;
    // An object loses no digits within ten of its sizes from the origin.
    std::vector<double> weights;
    weights.reserve(objects.size());
    for (const Box& box : objects) weights.push_back(1 / (100 * dot(box.size(), box.size())));

    // This is the sum of the objects' logarithms, taken as the logarithm of a few long products.
    const auto digits_lost = [&](Double3 origin) {
        double total = 0;
        double product = 1;
        for (std::size_t i = 0; i < objects.size(); ++i) {
            const Double3 low = objects[i].low - origin;
            const Double3 high = origin - objects[i].high;
            const auto gap = [](double a, double b) { return std::max(std::max(a, b), 0.0); };
            const Double3 offset = {gap(low.x, high.x), gap(low.y, high.y), gap(low.z, high.z)};
            product *= std::max(dot(offset, offset) * weights[i], 1.0);
            if (product > 1e150) total += std::log10(std::exchange(product, 1));
        }
        return (total + std::log10(product)) / 2;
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
