#pragma once

#include "base/affine.h"

namespace raymill {

using Quaternion = std::array<double, 4>;

// Turns from `a` to `b` at an even rate, along the shorter arc. The two may have any length but 0,
// and any order of their components.
Quaternion slerp(Quaternion a, Quaternion b, double blend);

// Returns the rotation, as [w, x, y, z], of a transform that scales and then rotates.
Quaternion rotation_of(const Affine& transform);

// Returns the scale of such a transform. Its x is negative if the transform mirrors.
Double3 scale_of(const Affine& transform);

// Interpolates the positions and the scales in straight lines, and the rotations by slerp.
Affine interpolate_pose(const Affine& a, const Affine& b, double blend);

}  // namespace raymill
