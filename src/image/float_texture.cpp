#include "image/float_texture.h"

#include <algorithm>
#include <cmath>

#include "base/parallel.h"
#include "image/exr.h"
#include "image/hdr.h"
#include "kernels/film/tone.h"

namespace raymill {

bool is_float_image(std::string_view bytes) { return is_exr(bytes) || is_hdr(bytes); }

FloatImage decode_float_image(std::string_view bytes) {
    if (is_hdr(bytes)) return decode_hdr(bytes);
    FloatImage image = decode_exr(bytes);
    for (std::size_t i = 0; i < image.values.size(); i += 4) {
        const float alpha = image.values[i + 3];
        for (std::size_t c = 0; c < 3 && alpha > 0 && alpha < 1; ++c) image.values[i + c] /= alpha;
    }
    return image;
}

ByteImage quantize(const FloatImage& image, TexelEncoding encoding) {
    ByteImage result(image.width, image.height);
    parallel_for_each(image.values.size(), [&](std::size_t i) {
        float value = image.values[i] > 0 ? std::min(image.values[i], 1.0f) : 0;  // NaN gives 0
        if (encoding == TexelEncoding::srgb && i % 4 != 3) value = to_srgb(value);
        result.values[i] = static_cast<std::uint8_t>(std::lround(255 * value));
    });
    return result;
}

float peak_value(const FloatImage& image) {
    float peak = 0;
    for (std::size_t i = 0; i < image.values.size(); i += 4)
        peak = std::max({peak, image.values[i], image.values[i + 1], image.values[i + 2]});
    return peak;
}

}  // namespace raymill
