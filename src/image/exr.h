#pragma once

#include <string>
#include <string_view>

#include "image/image.h"
#include "image/pass_image.h"

namespace raymill {

// Its channels are R, G, B and A, or a lone Y, each after the prefix.
struct ExrLayer {
    std::string prefix;
    const PassImage* image;  // of halves or singles
};

enum class ExrCompression { none, rle, zips, zip, piz, dwaa, dwab };

// A single-part scanline file. The layers must be of one size.
std::string encode_exr(const std::vector<ExrLayer>& layers,
                       ExrCompression compression = ExrCompression::zip);

bool is_exr(std::string_view bytes);

// Takes R, G and B, or Y as grey, each after the prefix. Without A, alpha is 1. Throws an
// InputError.
FloatImage decode_exr(std::string_view bytes, const std::string& prefix = "");

}  // namespace raymill
