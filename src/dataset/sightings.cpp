#include "dataset/sightings.h"

#include <algorithm>

namespace raymill {

Sightings find_sightings(const Plane& instances) {
    Sightings found;
    const std::uint32_t width = instances.width;
    for (std::uint32_t y = 0; y < instances.height; ++y) {
        const float* row = instances.values<float>() + std::size_t{y} * width;
        for (std::uint32_t x = 0, end = 0; x < width; x = end) {
            while (end < width && row[end] == row[x]) ++end;
            if (row[x] == 0) continue;
            Sighting& sighting =
                found.try_emplace(static_cast<std::uint32_t>(row[x]), Sighting{x, y, end, y, 0})
                    .first->second;
            sighting.left = std::min(sighting.left, x);
            sighting.right = std::max(sighting.right, end);
            sighting.bottom = y + 1;
            sighting.pixels += end - x;
        }
    }
    return found;
}

std::uint64_t count_lost_pixels(const Plane& instances, const Plane& words) {
    std::uint64_t count = 0;
    for (std::size_t i = 0; i < instances.pixel_count(); ++i)
        count +=
            instances.values<float>()[i] != 0 && words.values<std::uint16_t>()[i] == 0 ? 1u : 0u;
    return count;
}

}  // namespace raymill
