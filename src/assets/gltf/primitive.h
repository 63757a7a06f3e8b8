#pragma once

#include <optional>

#include "assets/gltf/document.h"
#include "assets/mesh.h"

namespace raymill::gltf {

// What one node does to the vertices of its mesh.
struct Deformation {
    std::vector<double> morph_weights;
    std::vector<Affine>
        joints;  // each takes a vertex to the file's coordinates; empty without a skin
};

// A primitive's triangles; none if it is made of points or lines, or has no positions.
std::optional<Mesh> read_primitive(Document& document, const Value& primitive,
                                   const Deformation& deformation);

}  // namespace raymill::gltf
