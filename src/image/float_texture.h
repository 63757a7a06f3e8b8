// Textures are kept in 8 bits a channel. These functions convert the linear floats of OpenEXR and
// Radiance files to that form.
#pragma once

#include <string_view>

#include "image/image.h"

namespace raymill {

bool is_float_image(std::string_view bytes);

// Decodes either format, with colours that are not premultiplied. Throws an InputError.
FloatImage decode_float_image(std::string_view bytes);

enum class TexelEncoding { linear, srgb };

// Clips the values to the range from 0 to 1, and rounds them. Alpha is always linear.
ByteImage quantize(const FloatImage& image, TexelEncoding encoding);

// Returns the greatest value of the red, green and blue channels.
float peak_value(const FloatImage& image);

}  // namespace raymill
