// What a frame's instance pass shows.
#pragma once

#include <map>

#include "image/plane.h"

namespace raymill {

struct Sighting {
    std::uint32_t left, top, right, bottom;  // the last two are one past its pixels
    std::uint64_t pixels;
};

using Sightings = std::map<std::uint32_t, Sighting>;  // by object id; none for a hidden object

// `instances` is of singles.
Sightings find_sightings(const Plane& instances);

// How many pixels show an object and yet are 0 in a plane of words.
std::uint64_t count_lost_pixels(const Plane& instances, const Plane& words);

}  // namespace raymill
