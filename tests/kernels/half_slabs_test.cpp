#include <Imath/half.h>

#include "kernels/geometry/half_slabs.h"
#include "support/check.h"
#include "support/statistics.h"

namespace raymill::test {
namespace {

uint32_t grid_line(const uint32_t* lines, uint32_t slot) {
    return lines[slot / 4] >> 8 * (slot % 4) & 255;
}

// Rounds as the GPU does: each input, and then the result of a fused multiply-add.
bool passes_in_halves(const Node& node, uint32_t slot, const Ray& ray, float t_max) {
    const auto rounded = [](double x) -> double { return Imath::half(static_cast<float>(x)); };
    const Vec3 inverse = finite_inverse(ray.direction);
    const HalfSlabs slabs = half_slabs(node, ray.origin, inverse, t_max);
    double entry = 0;
    double exit = rounded(slabs.t_max);
    for (uint32_t axis = 0; axis < 3; ++axis) {
        const bool falls = component(inverse, axis) < 0;
        const auto distance = [&](bool is_high, float start) {
            const uint32_t line = grid_line(is_high ? node.high[axis] : node.low[axis], slot);
            return rounded(line * 0x1p-24 * rounded(slabs.step[axis]) + rounded(start));
        };
        entry = std::max(entry, distance(falls, slabs.entry_start[axis]));
        exit = std::min(exit, distance(!falls, slabs.exit_start[axis]));
    }
    return entry <= exit;
}

// The test in doubles, with the box widened by `cells`.
bool crosses_box(const Node& node, uint32_t slot, const Ray& ray, double t_max, double cells) {
    double entry = 0;
    for (uint32_t axis = 0; axis < 3; ++axis) {
        const auto distance = [&](double line) {
            return (line * cell_size(node, axis) + component(node.origin, axis) -
                    component(ray.origin, axis)) /
                   component(ray.direction, axis);
        };
        const double low = distance(grid_line(node.low[axis], slot) - cells);
        const double high = distance(grid_line(node.high[axis], slot) + cells);
        entry = std::max(entry, std::min(low, high));
        t_max = std::min(t_max, std::max(low, high));
    }
    return entry <= t_max;
}

// Each side of a cell is from `least_cell` to 1, and some children are flat.
Node any_node(Random& random, float least_cell) {
    const auto cell = [&] {
        return reinterpret_bits<uint32_t>(std::pow(least_cell, random.unit())) >> 16;
    };
    Node node{.origin = random.in_cube() * 100};
    node.cells[0] = cell() << 16 | cell();
    node.cells[1] = cell() << 16 | kGridBiasHalf;
    for (uint32_t axis = 0; axis < 3; ++axis) {
        for (uint32_t slot = 0; slot < kNodeWidth; ++slot) {
            const auto first = static_cast<uint32_t>(random.unit() * 256);
            const auto second = slot == axis ? first : static_cast<uint32_t>(random.unit() * 256);
            node.low[axis][slot / 4] |= std::min(first, second) << 8 * (slot % 4);
            node.high[axis][slot / 4] |= std::max(first, second) << 8 * (slot % 4);
        }
    }
    return node;
}

// Returns a ray that comes to a corner of the child after `distance`. It may run along axes.
Ray ray_to_corner(Random& random, const Node& node, uint32_t slot, float distance) {
    const auto corner = [&](uint32_t axis) {
        const uint32_t* lines = random.unit() < 0.5f ? node.low[axis] : node.high[axis];
        return component(node.origin, axis) +
               static_cast<float>(grid_line(lines, slot)) * cell_size(node, axis);
    };
    const auto along = [&] {
        return random.between(-1, 1) * (random.unit() < 0.3f ? std::pow(1e-9f, random.unit()) : 1);
    };
    const Vec3 direction = normalize(Vec3{along(), along(), along()});
    return {Vec3{corner(0), corner(1), corner(2)} - direction * distance, direction};
}

TEST_CASE("the box test in half precision culls no box that a ray touches") {
    Random random(15);
    int touched = 0;
    int culled = 0;
    for (uint32_t i = 0; i < 400'000; ++i) {
        const Node node = any_node(random, i % 3 == 0 ? 0x1p-16f : 0.2f);
        const uint32_t slot = i % kNodeWidth;
        const float distance = std::pow(10.0f, random.between(-3, 7));
        const Ray ray = ray_to_corner(random, node, slot, distance);
        const float t_max = i % 5 == 0 ? distance : kFarthest;
        if (!crosses_box(node, slot, ray, t_max, kCellSlack)) continue;
        ++touched;
        culled += passes_in_halves(node, slot, ray, t_max) ? 0 : 1;
    }
    CHECK(touched > 200'000);
    CHECK(culled == 0);
}

TEST_CASE("the box test in half precision culls what a ray misses by a cell, even along an axis") {
    Random random(16);
    int missed = 0;
    int passed = 0;
    for (uint32_t i = 0; i < 100'000; ++i) {
        const Node node = any_node(random, 0.2f);
        const Ray ray = ray_to_corner(random, node, 7, random.between(0, 1000));
        if (crosses_box(node, i % 7, ray, kFarthest, 1)) continue;
        ++missed;
        passed += passes_in_halves(node, i % 7, ray, kFarthest) ? 1 : 0;
    }
    CHECK(missed > 50'000);
    CHECK(passed == 0);
}

}  // namespace
}  // namespace raymill::test
