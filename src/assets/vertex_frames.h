// Computes normals and tangents for meshes that come without them.
#pragma once

#include "assets/mesh.h"

namespace raymill {

// Returns a normal for each position: the mean of the faces around it, weighted by their angles
// there. Vertices at the same position count as one, so seams and unindexed meshes come out smooth.
std::vector<Double3> smooth_normals(const Mesh& mesh);

// Adds tangents along u of one UV set. They follow MikkTSpace, with which normal maps are baked:
// faces are weighted by angle, and share a tangent where position, normal, UV and handedness agree.
// A vertex on a mirror seam is split in two. The mesh must have UVs.
void add_tangents(Mesh& mesh, std::size_t uv_set);

}  // namespace raymill
