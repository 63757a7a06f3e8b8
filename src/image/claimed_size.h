#pragma once

#include <string_view>

#include "base/error.h"
#include "image/image.h"

namespace raymill {

// Throws an InputError if an image file claims a size that is beyond the limits, or that its
// `bytes` cannot hold. No file of the format packs more than `pixels_per_byte`. Decoders call this
// before they allocate.
inline void check_size_fits_file(std::int64_t width, std::int64_t height, std::string_view bytes,
                                 std::int64_t pixels_per_byte) {
    check_image_size(width, height);
    if (width * height / pixels_per_byte > std::ssize(bytes))
        throw InputError("is truncated: it is too short for the size that it claims");
}

}  // namespace raymill
