// Guesses what a texture holds, for mesh formats that do not say.
#pragma once

#include "image/image.h"

namespace raymill {

// Returns true if the image is blue on average, as tangent-space normals are.
bool looks_like_normal_map(const ByteImage& image);

// Returns true if most texels are clear or opaque, with some of each. Such an alpha channel is
// unlikely to be a gloss map or unused data.
bool looks_like_cutout(const ByteImage& image);

// Returns true if more than a few texels have a hue. A mask is grey, or has only a red channel.
bool looks_like_color_map(const ByteImage& image);

// Converts a repeating height map to a tangent-space normal map. White is taken to lie above black
// by a hundredth of the image's width.
ByteImage normals_from_heights(const ByteImage& heights);

}  // namespace raymill
