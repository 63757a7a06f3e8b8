#pragma once

#include <string>

#include "image/plane.h"

namespace raymill {

// Of bytes in one, three or four channels, or of words in one.
std::string encode_png(const Plane& plane);

}  // namespace raymill
