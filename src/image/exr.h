#pragma once

#include <string>
#include <string_view>

#include "image/image.h"
#include "image/pass_image.h"

namespace raymill {

// A layer's channels are named R, G, B and A, or just Y, each after the prefix.
struct ExrLayer {
    std::string prefix;
    const PassImage* image;  // The sample type must be `half` or `single`.
};

enum class ExrCompression { none, rle, zips, zip, piz, dwaa, dwab };

// Encodes a single-part scanline file. All layers must have the same size.
std::string encode_exr(const std::vector<ExrLayer>& layers,
                       ExrCompression compression = ExrCompression::zip);

bool is_exr(std::string_view bytes);

// Decodes the channels R, G and B, or Y as grey, each named after the prefix. Without A, alpha is
// 1. Throws an InputError.
FloatImage decode_exr(std::string_view bytes, const std::string& prefix = "");

}  // namespace raymill
