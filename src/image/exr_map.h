#pragma once

#include <string_view>

#include "image/image.h"

namespace raymill {

// Decodes an equirectangular environment map like decode_exr(), and converts its chromaticities to
// Rec.709. Throws an InputError, for a cube map too.
FloatImage decode_exr_map(std::string_view bytes);

}  // namespace raymill
