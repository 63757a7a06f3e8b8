#pragma once

#include <string>

#include "image/pass_image.h"

namespace raymill {

// Encodes an 8-bit image with one, three or four channels, or a 16-bit image with one channel.
std::string encode_png(const PassImage& image);

}  // namespace raymill
