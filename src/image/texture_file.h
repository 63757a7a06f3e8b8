#pragma once

#include <string_view>

#include "image/image.h"

namespace raymill {

// Decodes a PNG, JPEG, WebP, BMP, GIF, TGA, OpenEXR or Radiance file to 8 bits a channel. The
// format is recognised from the bytes. The linear floats of the last two are encoded as sRGB.
// Throws an InputError with the cause.
ByteImage decode_texture(std::string_view bytes);

// Decodes a PNG file to 16 bits a channel.
Image<std::uint16_t> decode_deep_png(std::string_view bytes);

// Returns true if any texel is less than opaque.
bool has_transparency(const ByteImage& image);

}  // namespace raymill
