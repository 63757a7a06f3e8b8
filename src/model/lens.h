// What follows from a lens's numbers.
#pragma once

#include "kernels/film/camera.h"
#include "model/camera.h"

namespace raymill {

// Returns the value of a camera's "model".
const char* name_of(Projection model);

// Returns the lens's coefficients as the kernels take them.
Distortion distortion_of(const Lens& lens);

// Returns how far from the centre a fisheye puts a direction at this angle to its axis, in focal
// lengths.
double fisheye_radius(const Lens& lens, double radians);

// Returns the angle to its axis up to which a fisheye has rays: that of the first fold, or pi.
double fisheye_reach(const Lens& lens);

// Names the part of the image whose depth is negative, as in "in the rear half of a panorama".
// Returns null if there is none.
const char* part_looking_back(const Lens& lens, const RenderSettings& render);

}  // namespace raymill
