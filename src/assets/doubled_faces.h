// Finds surfaces that a mesh stores more than once. SketchUp, and so ShapeNet, stores each face
// once for each side. Only positions are compared, so the copies need not share their vertices.
#pragma once

#include "assets/mesh.h"

namespace raymill {

// Two faces lie back to back if the cosine between their normals is below this. The margin is for
// quadrilaterals that are not quite planar, and whose two sides are split along different
// diagonals.
constexpr double kBackToBackCosine = -0.95;

// Returns the faces, in ascending order, that are covered by other faces which point the opposite
// way. The two sides may be triangulated differently.
std::vector<std::uint32_t> find_doubled_faces(const Mesh& mesh);

// Removes each face that repeats an earlier one, with the same winding, material, UVs and colours.
void remove_repeated_faces(Mesh& mesh);

}  // namespace raymill
