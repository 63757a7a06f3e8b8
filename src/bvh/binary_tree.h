// The first step of building a BVH: a binary tree by the binned surface area heuristic (Wald 2007).
#pragma once

#include <span>
#include <vector>

#include "kernels/geometry/quantize.h"

namespace raymill {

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
