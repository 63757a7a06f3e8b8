#pragma once

#include <functional>
#include <optional>
#include <random>
#include <vector>

#include "kernels/sampling/sobol.h"

namespace raymill::test {

// Independent numbers from a fixed seed, the same with every standard library.
class Random {
  public:
    explicit Random(uint32_t seed = 1) : engine_(seed) {}

    uint32_t bits() { return static_cast<uint32_t>(engine_()); }
    float unit() { return to_unit(bits()); }
    float between(float low, float high) { return mix(low, high, unit()); }
    FixedPair fixed_pair() { return {bits(), bits()}; }
    Vec2 pair() { return to_unit(fixed_pair()); }
    Vec3 in_cube() { return {between(-1, 1), between(-1, 1), between(-1, 1)}; }

  private:
    std::mt19937 engine_;
};

// A test fails below this p-value. With about a hundred of them, a right sampler fails one for
// about one choice of seeds in a hundred.
constexpr double kSignificance = 1e-4;

// The p-value of Pearson's chi-square test. Cells that expect fewer than five are pooled.
double chi_square(const std::vector<double>& observed, const std::vector<double>& expected);

// The same for a sampler of directions against its density in solid angle. The sampler may fail,
// as often as the density's integral is short of 1.
double chi_square_on_sphere(const std::function<std::optional<Vec3>(Random&)>& sample,
                            const std::function<float(Vec3)>& pdf);

}  // namespace raymill::test
