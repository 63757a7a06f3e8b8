#pragma once

#include "export/passes.h"

namespace raymill {

// Any pass as colours: lengths from light to dark, and a hue for each id.
ByteImage picture_of(const PassReader& passes, const StoredFrame& frame, const Layer& layer);

// A small PNG, as a data URL.
std::string thumbnail_url(const ByteImage& picture);

// Whether nearly all that it covers is black.
bool is_black(const ByteImage& color);

}  // namespace raymill
