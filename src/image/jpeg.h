#pragma once

#include <string>

#include "image/pass_image.h"

namespace raymill {

// Encodes an 8-bit image with three channels. Colour keeps its full resolution.
std::string encode_jpeg(const PassImage& image, std::uint32_t quality);

}  // namespace raymill
