// Descends a k-d tree against itself, and skips each pair of boxes that cannot beat the best so far
// (Har-Peled 2001).
#include "export/diameter.h"

#include <span>

namespace raymill {
namespace {

constexpr std::size_t kPointsInLeaf = 8;

struct PointNode {
    std::span<Double3> points;
    Box box;
    std::vector<PointNode> halves;
};

PointNode build_point_tree(std::span<Double3> points) {
    PointNode node{points};
    for (const Double3 point : points) node.box.add(point);
    if (points.size() <= kPointsInLeaf) return node;
    const Double3 size = node.box.size();
    const std::size_t axis = size.x == largest(size) ? 0 : (size.y == largest(size) ? 1 : 2);
    const std::size_t half = points.size() / 2;
    std::ranges::nth_element(points, points.begin() + static_cast<std::ptrdiff_t>(half), {},
                             [&](Double3 point) { return point[axis]; });
    node.halves.push_back(build_point_tree(points.first(half)));
    node.halves.push_back(build_point_tree(points.subspan(half)));
    return node;
}

double squared_reach(const Box& a, const Box& b) {
    double sum = 0;
    for (std::size_t axis = 0; axis < 3; ++axis) {
        const double reach = std::max(a.high[axis] - b.low[axis], b.high[axis] - a.low[axis]);
        sum += reach * reach;
    }
    return sum;
}

void find_farthest_pair(const PointNode& a, const PointNode& b, double& squared) {
    if (squared_reach(a.box, b.box) <= squared) return;
    if (a.points.size() < b.points.size()) return find_farthest_pair(b, a, squared);
    if (a.halves.empty()) {
        for (const Double3 p : a.points) {
            for (const Double3 q : b.points) squared = std::max(squared, dot(p - q, p - q));
        }
        return;
    }
    const std::size_t far =
        squared_reach(a.halves[0].box, b.box) < squared_reach(a.halves[1].box, b.box) ? 1 : 0;
    find_farthest_pair(a.halves[far], b, squared);
    find_farthest_pair(a.halves[1 - far], b, squared);
}

}  // namespace

double diameter_of(std::vector<Double3> points) {
    const PointNode root = build_point_tree(points);
    double squared = 0;
    find_farthest_pair(root, root, squared);
    return std::sqrt(squared);
}

}  // namespace raymill
