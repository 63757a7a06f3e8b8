// The built-in shapes.
#pragma once

#include "assets/mesh.h"
#include "model/scene_description.h"

namespace raymill {

// Makes the square from -1 to 1 in x and y, facing +Z.
Mesh make_rectangle();

// Makes the cube from -1 to 1 on each axis.
Mesh make_cube();

// Makes a sphere of radius 1 with exact normals. No point of the mesh is more than 0.0003 inside
// the true sphere.
Mesh make_sphere();

Mesh make_shape(Shape shape);

}  // namespace raymill
