// Shows flow in the colour wheel of Baker et al. (2011): the hue is the direction, and white is
// rest.
#pragma once

#include "image/image.h"

namespace raymill {

// Returns the length that nearly all of the image's flow stays below, in pixels.
float usual_flow(const FloatImage& flow);

// Flow of the length `full` gets a saturated colour, and longer flow a darker one.
ByteImage flow_picture(const FloatImage& flow, float full);

}  // namespace raymill
