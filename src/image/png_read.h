// Reads PNG files. libspng checks the chunks and decodes the rare kinds of image. The common kinds
// are inflated with libdeflate, which is more than twice as fast as libspng's zlib.
#pragma once

#include <string_view>

#include "image/image.h"
#include "image/pass_image.h"

namespace raymill {

// Decodes any PNG file to 8 bits a channel. Throws an InputError with the cause.
ByteImage decode_png(std::string_view bytes);

// Decodes any PNG file to 16 bits a channel. Throws an InputError with the cause.
Image<std::uint16_t> decode_png_16(std::string_view bytes);

// Decodes a PNG file of 16-bit grey, and refuses any other kind.
PassImage decode_grey_png_16(std::string_view bytes);

}  // namespace raymill
