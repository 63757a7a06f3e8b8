// Converts linear RGB between colour spaces.
#pragma once

#include <array>

#include "image/image.h"

namespace raymill {

// The CIE x and y of red, green, blue and white, in that order.
using Chromaticities = std::array<double, 8>;

// Converts the image to Rec.709, and adapts its white to D65 by the Bradford transform. An image
// that is Rec.709 already keeps its exact values, and so does one whose chromaticities are all
// zero, which is how Photoshop writes that it knows none. Throws an InputError if they describe no
// colour space.
void convert_to_rec709(FloatImage& image, const Chromaticities& chromaticities);

}  // namespace raymill
