#pragma once

#include <string>

#include "image/pass_image.h"

namespace raymill {

// Of bytes in one, three or four channels, or of words in one.
std::string encode_png(const PassImage& image);

}  // namespace raymill
