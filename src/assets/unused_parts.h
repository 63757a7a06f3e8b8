#pragma once

#include "assets/asset.h"

namespace raymill {

// Warns of what an asset holds but a picture cannot show: animations, and textures on faces that
// have no UVs. Call this before bake_pose(), which removes the animations.
void warn_of_unused_parts(Asset& asset);

// Warns if the file asks for smooth shading, but leaves the normals to be computed.
void warn_of_smoothing_groups(Asset& asset);

}  // namespace raymill
