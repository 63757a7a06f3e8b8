#pragma once

#include "scene/snapshot.h"

namespace raymill {

// Returns true if no triangle is nearer to the point than `radius`. Meshes that their files make
// wholly transparent do not count.
bool has_clearance(const GeometryTable& geometry, Double3 point, double radius);

}  // namespace raymill
