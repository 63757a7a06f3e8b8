#pragma once

#include "assets/gltf/document.h"
#include "assets/rig.h"

namespace raymill::gltf {

struct NodeTree {
    std::vector<AssetNode> nodes;      // every node of the file, without its morph weights
    std::vector<std::uint32_t> shown;  // the nodes of the default scene, parents first
};

// Refuses a hierarchy that has a cycle, or a node with two parents.
NodeTree read_nodes(const Document& document);

// Reads one entry of the file's "skins".
Skin read_skin(Document& document, const Value& source);

}  // namespace raymill::gltf
