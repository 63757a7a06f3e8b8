#pragma once

#include <string>

#include "image/image.h"

namespace raymill {

// An 8-bit RGBA file.
std::string encode_png(const ByteImage& image);

}  // namespace raymill
