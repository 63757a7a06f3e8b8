#include "support/statistics.h"

#include <algorithm>
#include <numbers>

#include "base/parallel.h"

namespace raymill::test {
namespace {

constexpr std::size_t kBands = 16;  // of equal angle from the pole
constexpr std::size_t kSectors = 32;
constexpr double kCellAngle = std::numbers::pi / kBands;
constexpr int kSamples = 200'000;

std::size_t cell_of(Vec3 v) {
    const double polar = std::atan2(std::hypot(v.x, v.y), v.z);
    const double around = std::atan2(v.y, v.x) + std::numbers::pi;
    return std::min(static_cast<std::size_t>(polar / kCellAngle), kBands - 1) * kSectors +
           static_cast<std::size_t>(std::max(around, 0.0) / kCellAngle) % kSectors;
}

// By a lattice rule, which unlike a grid does not line up with a density's edges.
double integrate_cell(std::size_t cell, const std::function<float(Vec3)>& pdf) {
    constexpr int kPoints = 1597;
    constexpr int kStride = 987;
    const std::size_t band = cell / kSectors;
    double total = 0;
    for (int i = 0; i < kPoints; ++i) {
        const double polar = (static_cast<double>(band) + (i + 0.5) / kPoints) * kCellAngle;
        const double across = (i * kStride % kPoints + 0.5) / kPoints;
        const double around =
            (static_cast<double>(cell % kSectors) + across) * kCellAngle - std::numbers::pi;
        const double sine = std::sin(polar);
        total += sine * pdf({static_cast<float>(sine * std::cos(around)),
                             static_cast<float>(sine * std::sin(around)),
                             static_cast<float>(std::cos(polar))});
    }
    return total * kCellAngle * kCellAngle / kPoints;
}

}  // namespace

double chi_square(const std::vector<double>& observed, const std::vector<double>& expected) {
    double statistic = 0;
    double freedom = 0;
    double pool_observed = 0;
    double pool_expected = 0;
    for (std::size_t i = 0; i < observed.size(); ++i) {
        if (expected[i] < 5) {
            pool_observed += observed[i];
            pool_expected += expected[i];
        } else {
            statistic += std::pow(observed[i] - expected[i], 2) / expected[i];
            ++freedom;
        }
    }
    statistic += std::pow(pool_observed - pool_expected, 2) / std::max(pool_expected, 5.0);
    // Wilson and Hilferty: the cube root of the statistic is nearly normal.
    const double variance = 2 / (9 * freedom);
    const double z = (std::cbrt(statistic / freedom) - 1 + variance) / std::sqrt(variance);
    return 0.5 * std::erfc(z / std::numbers::sqrt2);
}

double chi_square_on_sphere(const std::function<std::optional<Vec3>(Random&)>& sample,
                            const std::function<float(Vec3)>& pdf) {
    std::vector<double> observed(kBands * kSectors);
    std::vector<double> expected(kBands * kSectors);
    Random random;
    for (int i = 0; i < kSamples; ++i) {
        if (const std::optional<Vec3> direction = sample(random)) ++observed[cell_of(*direction)];
    }
    parallel_for(expected.size(),
                 [&](std::size_t cell) { expected[cell] = kSamples * integrate_cell(cell, pdf); });
    return chi_square(observed, expected);
}

}  // namespace raymill::test
