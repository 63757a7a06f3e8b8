#pragma once

#include <span>

#include "base/affine.h"
#include "kernels/geometry/node.h"

namespace raymill {

// The slot must hold a child.
Box child_box(const Node& node, uint32_t slot);

// Returns a box around a tree's contents after a transform. For a mesh that is turned, it is much
// smaller than the box around the mesh's own box. `bounds` is that own box.
Box placed_bounds(std::span<const Node> nodes, const Box& bounds, const Affine& transform);

}  // namespace raymill
