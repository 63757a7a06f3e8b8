#pragma once

#include "assets/mesh.h"

namespace raymill {

// Returns a mesh for each side of `box`, with the faces that most nearly face it. Their second UV
// set starts at the side's top left, and repeats once a unit. A mesh without UVs gets that as its
// first set too. `to_box` leads to the coordinates of `box`, in which +Z is up.
std::vector<Mesh> project_from_box(Mesh mesh, const Affine& to_box, const Box& box);

}  // namespace raymill
