#pragma once

#include "export/passes.h"

namespace raymill {

// Converts any pass to colours for display. Lengths run from light to dark, and each id gets a hue.
ByteImage picture_of(const PassReader& passes, const StoredFrame& frame, const Layer& layer);

// Returns a small PNG of the picture, as a data URL.
std::string thumbnail_url(const ByteImage& picture);

// Does the same with a JPEG, which is much smaller, and shows the picture over grey.
std::string small_thumbnail_url(const ByteImage& picture);

// Returns true if nearly all pixels with non-zero alpha are black.
bool is_black(const ByteImage& color);

}  // namespace raymill
