#pragma once

#include <span>

#include "base/affine.h"

namespace raymill {

// Returns the distance from a box to a point, in multiples of the box's size. Floats resolve the
// box that many times less finely.
double remoteness(const Box& box, Double3 origin);

// Returns the origin from which the objects lose the fewest digits in all. It does not depend on
// any camera, since adding a view must change no other picture.
Double3 choose_origin(std::span<const Box> objects);

}  // namespace raymill
