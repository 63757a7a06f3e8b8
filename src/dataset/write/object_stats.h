// The bounding box and pixel count of each object in a frame's instance pass.
#pragma once

#include <map>

#include "image/pass_image.h"

namespace raymill {

struct ObjectStats {
    std::uint32_t left, top, right, bottom;  // `right` and `bottom` are exclusive.
    std::uint64_t pixels;
};

// The same of an object alone, on a canvas that reaches one image beyond each edge.
struct AmodalStats {
    std::int32_t left = 0, top = 0, right = 0, bottom = 0;
    std::uint64_t pixels = 0;
};

// Maps object ids to their statistics. An object that is not visible has no entry.
using ObjectStatsById = std::map<std::uint32_t, ObjectStats>;

// `instances` must have the sample type `single`.
ObjectStatsById compute_object_stats(const PassImage& instances);

// Maps object ids to the statistics of their visible parts.
using PartStats = std::map<std::uint32_t, ObjectStatsById>;

// The two images must have one sample type, which is `single` or `integer`.
PartStats compute_part_stats(const PassImage& instances, const PassImage& parts);

// Counts the pixels that show an object but are 0 in the 16-bit image `words`.
std::uint64_t count_lost_pixels(const PassImage& instances, const PassImage& words);

}  // namespace raymill
