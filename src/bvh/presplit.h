// Large and slanted triangles have boxes that many rays cross in vain. Before a tree is built, such
// a box is cut into several that fit better (Karras and Aila 2013).
#pragma once

#include "bvh/binary_tree.h"
#include "kernels/geometry/triangle.h"

namespace raymill {

// Boxes that together cover each triangle. A triangle's boxes are consecutive.
struct Pieces {
    std::vector<Bounds> boxes;
    std::vector<uint32_t> triangles;  // For each box, the index of its triangle.
};

Pieces presplit(std::span<const Corners> triangles);

}  // namespace raymill
