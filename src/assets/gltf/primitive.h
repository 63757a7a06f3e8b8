#pragma once

#include <optional>

#include "assets/gltf/document.h"
#include "assets/gltf/uv_sets.h"
#include "assets/mesh.h"
#include "assets/rig.h"

namespace raymill::gltf {

// Says which of a primitive's morph targets and joint weights a node needs.
struct DeformationNeeds {
    std::vector<double> morph_weights;  // a target is needed if its weight is not 0
    bool all_targets = false;           // true if an animation changes the weights
    std::size_t joint_count = 0;        // 0 if the node has no skin
};

// A primitive's triangles, with the vertices as the file has them.
struct Primitive {
    Mesh mesh;
    std::vector<MorphedAttribute> morphs;
    std::vector<std::vector<JointWeights>> joint_sets;
    std::vector<std::string> warnings;
};

// Returns nothing if the primitive is made of points or lines, or has no positions.
std::optional<Primitive> read_primitive(Document& document, const Value& primitive,
                                        const DeformationNeeds& needs, const UvSets& uv_sets);

}  // namespace raymill::gltf
