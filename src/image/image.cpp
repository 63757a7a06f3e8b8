#include "image/image.h"

#include <fmt/core.h>

#include "base/error.h"

namespace raymill {

void check_image_size(std::int64_t width, std::int64_t height) {
    constexpr std::int64_t kMaxSide = 32768;
    constexpr std::int64_t kMaxPixels = std::int64_t{16384} * 16384;
    if (width < 1 || height < 1 || width > kMaxSide || height > kMaxSide ||
        width * height > kMaxPixels) {
        throw InputError(fmt::format(
            "claims a size of {} x {}; an image has 1 to {} pixels a side, and {} at most in all",
            width, height, kMaxSide, kMaxPixels));
    }
}

}  // namespace raymill
