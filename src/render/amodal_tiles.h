#pragma once

#include "image/amodal_masks.h"
#include "render/render_request.h"
#include "scene/snapshot.h"

namespace raymill {

// Returns masks that have no words yet. Each tile covers the projection of its object's box. A
// panorama has nothing beyond its edges, so its tiles stay within the image. Throws an InputError
// if the masks would be too large.
AmodalMasks plan_amodal_tiles(const GeometryTable& geometry, const RenderRequest& request);

}  // namespace raymill
