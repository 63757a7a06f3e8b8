#include "dataset/write/object_stats.h"

#include <algorithm>

namespace raymill {

ObjectStatsById compute_object_stats(const PassImage& instances) {
    ObjectStatsById found;
    const std::uint32_t width = instances.width;
    for (std::uint32_t y = 0; y < instances.height; ++y) {
        const float* row = instances.values<float>() + std::size_t{y} * width;
        for (std::uint32_t x = 0, end = 0; x < width; x = end) {
            while (end < width && row[end] == row[x]) ++end;
            if (row[x] == 0) continue;
            ObjectStats& stats =
                found.try_emplace(static_cast<std::uint32_t>(row[x]), ObjectStats{x, y, end, y, 0})
                    .first->second;
            stats.left = std::min(stats.left, x);
            stats.right = std::max(stats.right, end);
            stats.bottom = y + 1;
            stats.pixels += end - x;
        }
    }
    return found;
}

std::uint64_t count_lost_pixels(const PassImage& instances, const PassImage& words) {
    std::uint64_t count = 0;
    for (std::size_t i = 0; i < instances.pixel_count(); ++i)
        count +=
            instances.values<float>()[i] != 0 && words.values<std::uint16_t>()[i] == 0 ? 1u : 0u;
    return count;
}

}  // namespace raymill
