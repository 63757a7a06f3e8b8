#pragma once

#include "bvh/binary_tree.h"
#include "kernels/geometry/node.h"

namespace raymill {

struct Bvh {
    std::vector<Node> nodes;      // The root comes first.
    std::vector<uint32_t> order;  // Item i in the nodes is the caller's item order[i].
};

// `item_cost` is the cost of visiting an item, relative to that of visiting a node. No path from
// the root has more than `max_depth` nodes.
Bvh build_bvh(std::span<const Bounds> items, float item_cost, uint32_t max_depth);

}  // namespace raymill
