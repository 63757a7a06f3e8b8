#pragma once

#include <assimp/scene.h>

#include "assets/asset.h"

namespace raymill::assimp {

// Adds a mesh's blend shapes to the asset, as morph targets whose weights are those of `node`.
void add_blend_shapes(const aiMesh& source, std::uint32_t mesh, std::uint32_t node, Asset& asset);

// The asset must have its nodes and its blend shapes. A channel that cannot be used is left out,
// with a warning.
void add_animations(const aiScene& scene, Asset& asset);

}  // namespace raymill::assimp
