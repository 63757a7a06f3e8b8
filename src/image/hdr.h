#pragma once

#include <string_view>

#include "image/image.h"

namespace raymill {

bool is_hdr(std::string_view bytes);

// Decodes a Radiance RGBE picture, flat or run-length coded, to Rec.709 radiance. The header's
// EXPOSURE, COLORCORR and PRIMARIES are taken into account. Throws an InputError.
FloatImage decode_hdr(std::string_view bytes);

}  // namespace raymill
