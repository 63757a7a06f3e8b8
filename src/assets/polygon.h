#pragma once

#include <span>

#include "assets/mesh.h"

namespace raymill {

// Adds n - 2 faces that cover the polygon with these n corners, which may be concave. The corners
// must be valid indices of the mesh's positions.
void add_polygon(Mesh& mesh, std::span<const std::uint32_t> corners);

}  // namespace raymill
