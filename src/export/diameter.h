#pragma once

#include <vector>

#include "base/affine.h"

namespace raymill {

// Returns the largest distance between two of the points.
double diameter_of(std::vector<Double3> points);

}  // namespace raymill
