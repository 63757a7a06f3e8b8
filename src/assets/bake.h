#pragma once

#include "assets/asset.h"

namespace raymill {

// Applies the pose that the asset's nodes hold: it morphs and skins the meshes, and moves the
// placements and lights into the file's coordinates. The result has no nodes, skins, deformers or
// animations. For another pose, change the nodes' transforms and morph weights first.
Asset bake_pose(Asset asset);

}  // namespace raymill
