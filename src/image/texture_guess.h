// For formats that do not say what a texture holds.
#pragma once

#include "image/image.h"

namespace raymill {

// It is blue on the whole, as tangent-space normals are.
bool looks_like_normal_map(const ByteImage& image);

// Its alpha is mostly clear or opaque, with some of each, and so is no gloss map or leftover.
bool looks_like_cutout(const ByteImage& image);

// A tangent-space normal map of a repeating height map, whose white is as far above its black as a
// hundredth of its width.
ByteImage normals_from_heights(const ByteImage& heights);

}  // namespace raymill
