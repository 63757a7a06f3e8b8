#include <numbers>
#include <set>

#include "kernels/sampling/discrete.h"
#include "kernels/sampling/warp.h"
#include "loader/cdf.h"
#include "support/check.h"
#include "support/statistics.h"

namespace raymill::test {
namespace {

TEST_CASE("a point on the circle has the sine and cosine of its angle") {
    double worst = 0;
    for (int i = -20'000; i <= 20'000; ++i) {
        const float turns = static_cast<float>(i) / 8000;
        const Vec2 point = on_circle(turns);
        const double angle = 2 * std::numbers::pi * turns;
        worst = std::max(
            {worst, std::abs(point.x - std::cos(angle)), std::abs(point.y - std::sin(angle))});
    }
    CHECK(worst < 2e-7);
}

TEST_CASE("the angle to a point is its arc tangent") {
    Random random;
    double worst = 0;
    for (int i = 0; i < 100'000; ++i) {
        const Vec3 p = random.in_cube() * std::pow(10.0f, random.between(-8, 2));
        const Vec2 point = {i % 50 == 0 ? 0 : p.x, i % 50 == 1 ? 0 : p.y};
        const double exact = std::atan2(double{point.y}, double{point.x}) / (2 * std::numbers::pi);
        worst = std::max(worst, std::abs(turns_to(point) - exact));
    }
    CHECK(worst < 1e-7);
    CHECK(turns_to({0, 0}) == 0);
}

// The p-value that `point(i)` is uniform in the unit square.
double uniformity(const std::function<Vec2(uint32_t)>& point) {
    constexpr uint32_t kSide = 16;
    constexpr uint32_t kCells = kSide * kSide;
    std::vector<double> observed(kCells);
    for (uint32_t i = 0; i < 200 * kCells; ++i) {
        const Vec2 p = point(i);
        ++observed.at(static_cast<uint32_t>(p.x * kSide) * kSide +
                      static_cast<uint32_t>(p.y * kSide));
    }
    return chi_square(observed, std::vector<double>(kCells, 200));
}

TEST_CASE("the butterfly gives Sobol's second dimension") {
    uint32_t direction = 0x80000000u;  // the direction numbers of the polynomial x + 1
    for (uint32_t bit = 0; bit < 32; ++bit, direction ^= direction >> 1) {
        CHECK(reverse_bits(pascal_product(1u << bit)) == direction);
    }
}

TEST_CASE("the leading samples of every pair put one point in each elementary interval") {
    for (const uint32_t pair : {0u, 1u, 7u, 3000u}) {
        for (const uint32_t power : {1u, 4u, 7u, 10u}) {
            for (uint32_t x_bits = 0; x_bits <= power; ++x_bits) {
                std::set<std::pair<uint64_t, uint64_t>> cells;
                for (uint32_t sample = 0; sample < 1u << power; ++sample) {
                    const FixedPair p = Sampler(42, 17, sample).pair(pair);
                    cells.emplace(uint64_t{p.x} >> (32 - x_bits),
                                  uint64_t{p.y} >> (32 - power + x_bits));
                }
                CHECK(cells.size() == 1u << power);
            }
        }
    }
}

TEST_CASE("chi-square: Sobol points are uniform and unrelated across pixels, frames and pairs") {
    const auto x = [](uint64_t frame, uint32_t pixel, uint32_t sample, uint32_t pair) {
        return to_unit(Sampler(frame, pixel, sample).pair(pair).x);
    };
    CHECK(uniformity([](uint32_t i) { return to_unit(Sampler(0, i, 0).pair(0)); }) > kSignificance);
    CHECK(uniformity([](uint32_t i) { return to_unit(Sampler(i, 0, 5).pair(2)); }) > kSignificance);
    CHECK(uniformity([&](uint32_t i) {
              return Vec2{x(0, i, 3, 1), x(0, i, 3, 2)};
          }) > kSignificance);
    CHECK(uniformity([&](uint32_t i) {
              return Vec2{x(0, 9, i, 1), x(0, 9, i, 4)};
          }) > kSignificance);
    CHECK(uniformity([&](uint32_t i) {
              return Vec2{x(0, 2 * i, 0, 0), x(0, 2 * i + 1, 0, 0)};
          }) > kSignificance);
    CHECK(uniformity([&](uint32_t i) {
              return Vec2{x(1, i, 0, 0), x(1ull << 32, i, 0, 0)};
          }) > kSignificance);
}

TEST_CASE("chi-square: the cosine hemisphere passes, and a density 5% askew does not") {
    const auto sample = [](Random& random) { return sample_cosine_hemisphere(random.pair()); };
    const auto pdf = [](Vec3 v) { return maximum(v.z, 0.0f) / kPi; };
    CHECK(chi_square_on_sphere(sample, pdf) > kSignificance);
    CHECK(chi_square_on_sphere(sample, [&](Vec3 v) { return pdf(v) * (1 + 0.05f * v.x); }) <
          kSignificance);
}

TEST_CASE("chi-square: points on a triangle are uniform") {
    Random random;
    // Half of the points are reflected into the other half of the square.
    CHECK(uniformity([&](uint32_t i) {
              const Vec2 p = sample_triangle(random.pair());
              return i % 2 == 0 ? p : Vec2{kBelowOne - p.x, kBelowOne - p.y};
          }) > kSignificance);
}

TEST_CASE("chi-square: a table picks by weight, and leaves a uniform remainder") {
    const std::vector<double> weights = {3, 0, 1, 10, 0.5, 0, 5.5};
    const std::vector<uint32_t> starts = build_cdf(weights);
    Random random;
    std::vector<double> observed(weights.size());
    std::vector<double> expected(weights.size());
    for (int i = 0; i < 100'000; ++i)
        ++observed[sample_discrete(starts.data(), 7, random.bits()).index];
    for (uint32_t i = 0; i < 7; ++i) {
        expected[i] = 100'000 * weights[i] / 20;
        CHECK(sample_discrete(starts.data(), 7, starts[i]).index == i);
        CHECK(entry_probability(starts.data(), 7, i) == near(weights[i] / 20, 1e-7));
    }
    CHECK(chi_square(observed, expected) > kSignificance);
    CHECK(sample_discrete(starts.data(), 7, 0xffffffffu).index == 6);
    CHECK(uniformity([&](uint32_t) {
              return Vec2{to_unit(sample_discrete(starts.data(), 7, random.bits()).remainder),
                          random.unit()};
          }) > kSignificance);
}

TEST_CASE("MIS weights add up to 1 and survive an infinite density") {
    CHECK(mis_weight(1, 2) == near(0.2, 1e-6));
    CHECK(mis_weight(2, 1) == near(0.8, 1e-6));
    CHECK(mis_weight(1, INFINITY) == 0);
    CHECK(mis_weight(INFINITY, 1) == 1);
}

}  // namespace
}  // namespace raymill::test
