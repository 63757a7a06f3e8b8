#pragma once

#include <vector>

#include "assets/asset.h"
#include "kernels/geometry/instance.h"

namespace raymill {

// A mesh with its BVH, ready for any device.
//
// It has coordinates of its own, moved to touch the origin and scaled by a power of two to about
// unit size. A survey in map coordinates or a part in nanometres then keeps its digits as floats.
struct PreparedMesh {
    std::vector<Node> nodes;
    std::vector<Triangle> triangles;
    std::vector<Vec3> normals;  // empty for a flat mesh
    Box bounds;
    Affine to_source;  // to the coordinates of the Mesh that it was made from
};

// Leaves out the faces that have no area. Every position that a face uses must be finite.
PreparedMesh prepare_mesh(const Mesh& mesh);

}  // namespace raymill
