// What a frame's instance pass shows.
#pragma once

#include <map>

#include "image/pass_image.h"

namespace raymill {

struct ObjectStats {
    std::uint32_t left, top, right, bottom;  // the last two are one past its pixels
    std::uint64_t pixels;
};

using ObjectStatsById =
    std::map<std::uint32_t, ObjectStats>;  // by object id; none for a hidden object

// `instances` is of singles.
ObjectStatsById compute_object_stats(const PassImage& instances);

// How many pixels show an object and yet are 0 in a plane of words.
std::uint64_t count_lost_pixels(const PassImage& instances, const PassImage& words);

}  // namespace raymill
