// Camera poses, as camera-to-world transforms with OpenCV's axes: x right, y down, z forward.
#pragma once

#include "base/affine.h"

namespace raymill {

// A positive roll turns the camera anticlockwise, as seen from behind it. Looking along `up` works:
// straight down, the image has +X to the right and +Y at the top.
Affine look_at_pose(Double3 position, Double3 target, Double3 up, double roll_degrees);

// At the poles too, the azimuth decides which way is up in the image.
Affine orbit_pose(Double3 target, double distance, double elevation_degrees, double azimuth_degrees,
                  double roll_degrees);

// Turns a pose with OpenCV's axes into one with OpenGL's (y up, looking down -z), and back.
Affine swap_opencv_and_opengl(const Affine& camera_to_world);

}  // namespace raymill
