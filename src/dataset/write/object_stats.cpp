#include "dataset/write/object_stats.h"

#include <algorithm>

namespace raymill {

namespace {

// The rows must come in order.
void add_run(ObjectStatsById& found, std::uint32_t id, std::uint32_t y, std::uint32_t x,
             std::uint32_t end) {
    ObjectStats& stats = found.try_emplace(id, ObjectStats{x, y, end, y, 0}).first->second;
    stats.left = std::min(stats.left, x);
    stats.right = std::max(stats.right, end);
    stats.bottom = y + 1;
    stats.pixels += end - x;
}

template <class Id>
PartStats part_stats_as(const PassImage& instances, const PassImage& parts) {
    PartStats found;
    const std::uint32_t width = instances.width;
    for (std::uint32_t y = 0; y < instances.height; ++y) {
        const Id* objects = instances.values<Id>() + std::size_t{y} * width;
        const Id* row = parts.values<Id>() + std::size_t{y} * width;
        for (std::uint32_t x = 0, end = 0; x < width; x = end) {
            while (end < width && objects[end] == objects[x] && row[end] == row[x]) ++end;
            if (objects[x] != 0)
                add_run(found[static_cast<std::uint32_t>(objects[x])],
                        static_cast<std::uint32_t>(row[x]), y, x, end);
        }
    }
    return found;
}

}  // namespace

ObjectStatsById compute_object_stats(const PassImage& instances) {
    ObjectStatsById found;
    const std::uint32_t width = instances.width;
    for (std::uint32_t y = 0; y < instances.height; ++y) {
        const float* row = instances.values<float>() + std::size_t{y} * width;
        for (std::uint32_t x = 0, end = 0; x < width; x = end) {
            while (end < width && row[end] == row[x]) ++end;
            if (row[x] != 0) add_run(found, static_cast<std::uint32_t>(row[x]), y, x, end);
        }
    }
    return found;
}

PartStats compute_part_stats(const PassImage& instances, const PassImage& parts) {
    return parts.type == SampleType::single ? part_stats_as<float>(instances, parts)
                                            : part_stats_as<std::uint32_t>(instances, parts);
}

std::uint64_t count_lost_pixels(const PassImage& instances, const PassImage& words) {
    std::uint64_t count = 0;
    for (std::size_t i = 0; i < instances.pixel_count(); ++i)
        count +=
            instances.values<float>()[i] != 0 && words.values<std::uint16_t>()[i] == 0 ? 1u : 0u;
    return count;
}

}  // namespace raymill
