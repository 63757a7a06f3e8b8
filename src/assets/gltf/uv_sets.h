// A glTF primitive may have any number of UV sets, and a Mesh has room for two. So each material
// chooses the two that its textures read.
#pragma once

#include "assets/gltf/value.h"

namespace raymill::gltf {

// For each of a Mesh's two UV sets, this holds the n of its TEXCOORD_n.
using UvSets = std::array<std::uint64_t, 2>;

// Returns the set that a textureInfo object names.
std::uint64_t uv_set_of(const Value& info);

// Returns the sets that a material's textures name, each once. The base colour's comes first.
std::vector<std::uint64_t> uv_sets_named_by(const Value& material);

// Keeps the first two of the named sets. Sets 0 and 1 stay in their places unless others need
// those.
UvSets choose_uv_sets(std::vector<std::uint64_t> named);

}  // namespace raymill::gltf
