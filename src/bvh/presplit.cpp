#include "bvh/presplit.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "base/parallel.h"
#include "bvh/convert.h"

namespace raymill {
namespace {

// The budget of extra boxes, as an average per triangle. More boxes gain little. A mesh whose
// triangles are all alike gets none.
constexpr double kMostCutsPerTriangle = 0.5;

Bounds bounds_of(const Corners& t) {
    return {minimum(minimum(t.a, t.b), t.c), maximum(maximum(t.a, t.b), t.c)};
}

struct SplitPlane {
    uint32_t axis = 0;
    float position = 0;
    float spacing = 0;  // The distance between the planes of this level, or 0 for "no plane".
};

// The planes that recursively halve the mesh's box. A BVH is likely to split near these planes.
class Grid {
  public:
    explicit Grid(const Bounds& bounds) : bounds_(bounds) {}

    // Returns the plane of the coarsest level that passes through `box`.
    SplitPlane best_through(const Bounds& box) const {
        SplitPlane best;
        for (uint32_t axis = 0; axis < 3; ++axis) {
            const float start = component(bounds_.low, axis);
            const float step = (component(bounds_.high, axis) - start) / kLines;
            if (!(step > 1e-20f)) continue;
            const float low = component(box.low, axis);
            const float high = component(box.high, axis);
            const auto first = static_cast<uint32_t>((low - start) / step + 1);
            const auto last = static_cast<uint32_t>(std::max((high - start) / step - 1, 0.0f));
            if (last <= first) continue;
            const uint32_t rank = std::bit_floor(first ^ last);
            const SplitPlane plane{axis, start + step * static_cast<float>(last - last % rank),
                                   step * static_cast<float>(rank)};
            if (plane.spacing > best.spacing && low < plane.position && plane.position < high)
                best = plane;
        }
        return best;
    }

  private:
    static constexpr float kLines = 1 << 16;
    Bounds bounds_;
};

// Returns the bounds of the triangle's parts within `box`, on either side of the plane.
std::array<Bounds, 2> cut(const Corners& triangle, const Bounds& box, const SplitPlane& plane) {
    std::array<Bounds, 2> sides;
    const std::array corners = {triangle.a, triangle.b, triangle.c};
    for (std::size_t i = 0; i < 3; ++i) {
        const Vec3 from = corners[i];
        const Vec3 to = corners[(i + 1) % 3];
        const double start = double{component(from, plane.axis)} - plane.position;
        const double end = double{component(to, plane.axis)} - plane.position;
        if (start <= 0) sides[0].add(from);
        if (start >= 0) sides[1].add(from);
        if (start * end >= 0) continue;
        const Vec3 point =
            to_float(to_double(from) + (to_double(to) - to_double(from)) * (start / (start - end)));
        for (Bounds& side : sides) side.add(point);
    }
    for (Bounds& side : sides) side = {maximum(side.low, box.low), minimum(side.high, box.high)};
    return sides;
}

// Pads a piece's box. The rounding error of the triangle test scales with the whole triangle, not
// with the piece.
Bounds padded(const Bounds& piece, const Corners& triangle) {
    const Bounds whole = bounds_of(triangle);
    const Vec3 pad =
        splat(32 * kRoundoff * largest(maximum(absolute(whole.low), absolute(whole.high))));
    return {piece.low - pad, piece.high + pad};
}

void add_pieces(const Grid& grid, const Corners& triangle, const Bounds& box, uint32_t count,
                std::vector<Bounds>& boxes) {
    const SplitPlane plane = count > 1 ? grid.best_through(box) : SplitPlane{};
    const auto [low, high] = cut(triangle, box, plane);
    if (plane.spacing == 0 || smallest(minimum(low.high - low.low, high.high - high.low)) < 0) {
        boxes.push_back(padded(box, triangle));
        return;
    }
    const float low_size = largest(low.high - low.low);
    const float share = low_size / (low_size + largest(high.high - high.low));
    const auto first = static_cast<uint32_t>(
        std::clamp<long>(std::lround(static_cast<float>(count) * share), 1, count - 1));
    add_pieces(grid, triangle, low, first, boxes);
    add_pieces(grid, triangle, high, count - first, boxes);
}

// The priority is high if the box has much more area than the triangle needs, and straddles a
// coarse plane.
float priority_of(const Grid& grid, const Corners& t) {
    const Bounds box = bounds_of(t);
    const float waste = box.half_area() - 0.5f * sum(absolute(cross(t.b - t.a, t.c - t.a)));
    return std::cbrt(grid.best_through(box).spacing * std::max(waste, 0.0f));
}

}  // namespace

Pieces presplit(std::span<const Corners> triangles) {
    Bounds all;
    for (const Corners& triangle : triangles) all.add(bounds_of(triangle));
    const Grid grid(all);
    std::vector<float> priorities(triangles.size());
    parallel_for_each(triangles.size(),
                      [&](std::size_t i) { priorities[i] = priority_of(grid, triangles[i]); });
    const double cuts_per_priority = kMostCutsPerTriangle * static_cast<double>(triangles.size()) /
                                     std::accumulate(priorities.begin(), priorities.end(), 1e-30);
    Pieces pieces;
    for (uint32_t i = 0; i < triangles.size(); ++i) {
        const Bounds box = bounds_of(triangles[i]);
        const auto cuts = static_cast<uint32_t>(priorities[i] * cuts_per_priority);
        if (cuts == 0) {
            pieces.boxes.push_back(box);
        } else {
            add_pieces(grid, triangles[i], box, cuts + 1, pieces.boxes);
        }
        pieces.triangles.resize(pieces.boxes.size(), i);
    }
    return pieces;
}

}  // namespace raymill
