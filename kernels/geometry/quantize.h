// Writes the boxes of a node's children. The builder and the refit of a deformed mesh both do.
#pragma once

#include "kernels/geometry/node.h"

namespace raymill {

struct Bounds {
    Vec3 low = splat(kFarthest);
    Vec3 high = splat(-kFarthest);

    RM_FUNCTION void add(Vec3 point) { add({point, point}); }
    RM_FUNCTION void add(const Bounds& other) {
        low = minimum(low, other.low);
        high = maximum(high, other.high);
    }
    RM_FUNCTION Vec3 center() const { return (low + high) * 0.5f; }
    RM_FUNCTION float half_area() const {
        const Vec3 size = high - low;
        return size.x * size.y + size.z * (size.x + size.y);
    }
};

// Returns a node with a grid of 255 cells a side over the box, and no children.
RM_FUNCTION Node grid_over(const Bounds& parent) {
    Node node{};
    node.origin = parent.low;
    const Vec3 size = parent.high - parent.low;
    const auto upper_half = [&](float side) {
        // Even a flat node has some thickness, because the box test's slack is measured in cells.
        const float extent = maximum(maximum(side, largest(size) * 0x1p-16f), 1e-30f);
        return (reinterpret_bits<uint32_t>(extent * (1.0001f / 255)) + 0xffff) >> 16;
    };
    node.cells[0] = upper_half(size.y) << 16 | upper_half(size.x);
    node.cells[1] = upper_half(size.z) << 16 | kGridBiasHalf;
    return node;
}

// Rounds a child's box outwards to the grid.
RM_FUNCTION void put_child_box(Node& node, uint32_t slot, const Bounds& child) {
    for (uint32_t axis = 0; axis < 3; ++axis) {
        const auto in_cells = [&](Vec3 point) {
            return (static_cast<double>(component(point, axis)) - component(node.origin, axis)) /
                   cell_size(node, axis);
        };
        const uint32_t shift = 8 * (slot % 4);
        node.low[axis][slot / 4] |= static_cast<uint32_t>(floor(in_cells(child.low))) << shift;
        node.high[axis][slot / 4] |= static_cast<uint32_t>(ceil(in_cells(child.high))) << shift;
    }
}

}  // namespace raymill
