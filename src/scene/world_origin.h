#pragma once

#include <span>

#include "base/affine.h"

namespace raymill {

// How many of its own sizes a box is from a point. Floats resolve it that many times less finely.
double remoteness(const Box& box, Double3 origin);

// The point to measure a scene from, so that its objects lose the fewest digits in all. It does not
// depend on any camera, since adding a view must change no other picture.
Double3 choose_origin(std::span<const Box> objects);

}  // namespace raymill
