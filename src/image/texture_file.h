#pragma once

#include <string_view>

#include "image/image.h"

namespace raymill {

// Decodes PNG, JPEG, WebP, BMP, GIF or TGA, by its content and not its name, to 8 bits a channel.
// Throws an InputError with the cause.
ByteImage decode_texture(std::string_view bytes);

// Keeps 16 bits a channel.
Image<std::uint16_t> decode_deep_png(std::string_view bytes);

bool has_transparency(const ByteImage& image);

}  // namespace raymill
