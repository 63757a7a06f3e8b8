// Computes normals and tangents for meshes that come without them, and mends those that disagree.
#pragma once

#include "assets/mesh.h"
#include "assets/uv_transform.h"

namespace raymill {

// Gives each vertex the mean normal of the faces around it, weighted by their angles there.
// Vertices at the same position count as one, so seams and unindexed meshes come out smooth. They
// are split between smoothing groups, and between the two sides of doubled faces.
void add_smooth_normals(Mesh& mesh);

// Where a face's normals point to opposite sides of it, they would pass through zero within the
// face. This turns such normals to the front.
void align_opposed_normals(Mesh& mesh);

// Adds tangents along u of one UV set. They follow MikkTSpace, with which normal maps are baked:
// faces are weighted by angle, and share a tangent where position, normal, UV and handedness agree.
// A vertex on a mirror seam is split in two. The mesh must have UVs. They are first transformed by
// the entry of `matrices` for the face's material.
void add_tangents(Mesh& mesh, std::size_t uv_set, const std::vector<UvMatrix>& matrices);

}  // namespace raymill
