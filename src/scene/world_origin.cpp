#include "scene/world_origin.h"

#include <algorithm>
#include <array>
#include <utility>

namespace raymill {
namespace {

constexpr std::size_t kMostCandidates = 64;

// Candidates for the origin, with an array for each axis so that all are tried in one vectorized
// pass over the objects.
struct Candidates {
    using Values = std::array<double, kMostCandidates>;

    void add(Double3 point) {
        x[count] = point.x;
        y[count] = point.y;
        z[count] = point.z;
        ++count;
    }

    Values x{}, y{}, z{};
    std::size_t count = 0;
};

// Returns, for each candidate, the decimal digits that the objects would lose in all. That is a sum
// of logarithms, which is taken as the logarithm of a few long products.
Candidates::Values digits_lost(std::span<const Box> objects, const Candidates& origins) {
    constexpr double kLargestProduct = 1e150;
    const auto gap = [](double low, double high, double origin) {
        return std::max(std::max(low - origin, origin - high), 0.0);
    };
    Candidates::Values totals{};
    Candidates::Values products;
    products.fill(1);
    for (const Box& box : objects) {
        // An object loses no digits within ten of its sizes from the origin.
        const double weight = 1 / (100 * dot(box.size(), box.size()));
        std::size_t too_large = 0;
        for (std::size_t i = 0; i < origins.count; ++i) {
            const double x = gap(box.low.x, box.high.x, origins.x[i]);
            const double y = gap(box.low.y, box.high.y, origins.y[i]);
            const double z = gap(box.low.z, box.high.z, origins.z[i]);
            products[i] *= std::max((x * x + y * y + z * z) * weight, 1.0);
            too_large += products[i] > kLargestProduct ? 1u : 0u;
        }
        for (std::size_t i = 0; too_large > 0 && i < origins.count; ++i) {
            if (products[i] > kLargestProduct)
                totals[i] += std::log10(std::exchange(products[i], 1));
        }
    }
    for (std::size_t i = 0; i < origins.count; ++i)
        totals[i] = (totals[i] + std::log10(products[i])) / 2;
    return totals;
}

}  // namespace

double remoteness(const Box& box, Double3 origin) {
    return length(Box{box.low - origin, box.high - origin}.nearest_to_origin()) /
           length(box.size());
}

Double3 choose_origin(std::span<const Box> objects) {
    Candidates zero;
    zero.add({});
    const double lost_at_zero = digits_lost(objects, zero)[0];
    if (!(lost_at_zero > 0)) return {};

    Candidates others;
    for (std::size_t i = 0; i < objects.size(); i += objects.size() / kMostCandidates + 1)
        others.add(objects[i].nearest_to_origin());
    const Candidates::Values lost = digits_lost(objects, others);
    const auto best = static_cast<std::size_t>(
        std::min_element(lost.begin(), lost.begin() + others.count) - lost.begin());
    return lost[best] < lost_at_zero ? Double3{others.x[best], others.y[best], others.z[best]}
                                     : Double3{};
}

}  // namespace raymill
