#include "kernels/film/denoising.h"

#include <vector>

#include "support/check.h"
#include "support/statistics.h"

namespace raymill::test {
namespace {

TEST_CASE("each pixel finds a covered pixel at the least Manhattan distance") {
    constexpr int kWidth = 23;
    constexpr int kHeight = 17;
    Random random;
    for (const float covered : {0.0f, 0.01f, 0.1f, 1.0f}) {
        std::vector<Vec4> color(kWidth * kHeight);
        for (Vec4& pixel : color) pixel.w = random.unit() < covered ? 0.5f : 0;
        const NoisyImage image{kWidth, kHeight, color.data(), nullptr, nullptr};
        std::vector<PixelPlace> nearest(color.size());
        for (uint32_t y = 0; y < kHeight; ++y) find_nearest_in_row(image, nearest.data(), y);
        for (uint32_t x = 0; x < kWidth; ++x) find_nearest_in_column(image, nearest.data(), x);

        int wrong = 0;
        for (int from = 0; from < kWidth * kHeight; ++from) {
            constexpr int kNone = 1000;
            const auto distance = [&](int x, int y) {
                if (x < 0 || image.color[y * kWidth + x].w == 0) return kNone;
                return std::abs(x - from % kWidth) + std::abs(y - from / kWidth);
            };
            int least = kNone;
            for (int to = 0; to < kWidth * kHeight; ++to)
                least = std::min(least, distance(to % kWidth, to / kWidth));
            const PixelPlace found = nearest[static_cast<std::size_t>(from)];
            wrong += distance(found.x, found.y) != least ? 1 : 0;
        }
        CHECK(wrong == 0);
    }
}

}  // namespace
}  // namespace raymill::test
