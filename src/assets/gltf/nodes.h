#pragma once

#include "assets/gltf/document.h"
#include "base/affine.h"

namespace raymill::gltf {

struct NodeTree {
    std::vector<Affine> node_to_file;  // for every node of the file
    std::vector<std::uint32_t> shown;  // the nodes of the default scene, parents first
};

// Refuses a hierarchy with a cycle, or with a node that has two parents.
NodeTree read_nodes(const Document& document);

// Scales, rotates by the quaternion (x, y, z, w), then translates.
Affine compose(Double3 translation, const std::array<double, 4>& rotation, Double3 scale);

// From a 4 x 4 matrix in column-major order.
Affine from_columns(const double* values);

}  // namespace raymill::gltf
