#pragma once

#include "assets/asset.h"
#include "assets/gltf/document.h"

namespace raymill::gltf {

// Reads the file's animations into an asset that already has its nodes. A broken channel is left
// out with a warning. An animation stays in the list even if it has no channel left, so that the
// others keep their indices.
void read_animations(Document& document, Asset& asset);

}  // namespace raymill::gltf
