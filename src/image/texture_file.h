#pragma once

#include <string_view>

#include "image/image.h"

namespace raymill {

// Decodes a PNG, JPEG, WebP, BMP, GIF or TGA file to 8 bits a channel. The format is recognised
// from the bytes. Throws an InputError with the cause.
ByteImage decode_texture(std::string_view bytes);

// Decodes a PNG file to 16 bits a channel.
Image<std::uint16_t> decode_deep_png(std::string_view bytes);

// Returns true if any texel is less than opaque.
bool has_transparency(const ByteImage& image);

}  // namespace raymill
