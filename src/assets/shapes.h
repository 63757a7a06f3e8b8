// The built-in shapes.
#pragma once

#include "assets/mesh.h"

namespace raymill {

// [-1, 1] squared, facing +Z.
Mesh make_rectangle();

// [-1, 1] cubed.
Mesh make_cube();

// Radius 1, with exact normals. No point of it is more than 0.0003 inside the true sphere.
Mesh make_sphere();

}  // namespace raymill
