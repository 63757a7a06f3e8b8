#pragma once

#include "bvh/placed_bounds.h"

namespace raymill {

// Visits the items of each leaf whose box satisfies `overlaps`, until `visit` returns true. Returns
// true if it did.
template <class Overlaps, class Visit>
bool any_item(std::span<const Node> nodes, const Overlaps& overlaps, const Visit& visit,
              std::uint32_t root = 0) {
    const Node& node = nodes[root];
    std::uint32_t next_node = node.first_node;
    std::uint32_t next_item = node.first_item;
    for (std::uint32_t slot = 0; slot < kNodeWidth; ++slot) {
        if ((node.contents & slot_bits(slot)) == 0) continue;
        const bool is_entered = overlaps(child_box(node, slot));
        if ((node.contents & 0x10000u << slot) != 0) {
            if (is_entered && any_item(nodes, overlaps, visit, next_node)) return true;
            ++next_node;
        }
        for (std::uint32_t i = count_bits(node.contents & 3u << 2 * slot); i > 0;
             --i, ++next_item) {
            if (is_entered && visit(next_item)) return true;
        }
    }
    return false;
}

}  // namespace raymill
