#pragma once

#include <string_view>

#include "image/image.h"

namespace raymill {

bool is_hdr(std::string_view bytes);

// Decodes a Radiance RGBE picture, flat or run-length coded. Throws an InputError.
FloatImage decode_hdr(std::string_view bytes);

}  // namespace raymill
