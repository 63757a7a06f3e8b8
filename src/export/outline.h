#pragma once

#include <array>

#include "image/mask.h"

namespace raymill {

using Pixel = std::array<std::int64_t, 2>;  // x and y

// Returns one polygon through the pixels on the mask's border. Its pieces and holes are joined by
// bridges that have no area. Of more than 1,000 pieces and holes, the smallest are left out. The
// polygon of a mask that is not empty has at least three corners, which may coincide.
std::vector<Pixel> outline_of(const Mask& mask);

}  // namespace raymill
