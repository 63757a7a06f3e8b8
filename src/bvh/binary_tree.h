// The first step of building a BVH: a binary tree by the binned surface area heuristic (Wald 2007).
#pragma once

#include <span>
#include <vector>

#include "kernels/math/vector.h"

namespace raymill {

struct Bounds {
    Vec3 low = splat(kFarthest);
    Vec3 high = splat(-kFarthest);

    void add(Vec3 point) { add({point, point}); }
    void add(const Bounds& other) {
        low = minimum(low, other.low);
        high = maximum(high, other.high);
    }
    Vec3 center() const { return (low + high) * 0.5f; }
    float half_area() const {
        const Vec3 size = high - low;
        return size.x * size.y + size.z * (size.x + size.y);
    }
};

// Nodes are in depth-first order and every leaf has one item, so a subtree of n items is 2n - 1
// consecutive nodes. Threads can thus fill in subtrees independently, and the result does not
// depend on the number of threads.
struct BinaryTree {
    struct Node {
        Bounds bounds;
        uint32_t item_count = 0;
        uint32_t item = 0;  // valid only in a leaf
    };
    std::vector<Node> nodes;

    static uint32_t left(uint32_t node) { return node + 1; }
    uint32_t right(uint32_t node) const { return node + 2 * nodes[left(node)].item_count; }
};

// No leaf lies more than `max_depth` edges below the root. There must be between 1 and 2^max_depth
// items.
BinaryTree build_binary_tree(std::span<const Bounds> items, uint32_t max_depth);

}  // namespace raymill
