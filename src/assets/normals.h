#pragma once

#include "assets/asset.h"

namespace raymill {

// A normal for each position: the mean of the faces around it, weighted by their angles there.
// Vertices at the same position count as one, so seams and unindexed meshes come out smooth.
std::vector<Double3> smooth_normals(const Mesh& mesh);

}  // namespace raymill
