#pragma once

#include <string>
#include <string_view>

#include "image/image.h"

namespace raymill {

// A single-part scanline file with ZIP compression and half channels R, G, B and A.
std::string encode_exr(const HalfImage& image);

bool is_exr(std::string_view bytes);

// Takes R, G and B, or Y as grey. Without A, alpha is 1. Throws an InputError.
FloatImage decode_exr(std::string_view bytes);

}  // namespace raymill
