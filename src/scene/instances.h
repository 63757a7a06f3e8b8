// From meshes with their places to a scene's instances and its top tree.
#pragma once

#include "scene/flat_scene.h"

namespace raymill {

struct PlacedMesh {
    std::shared_ptr<const PreparedMesh> mesh;
    Affine mesh_to_world;
    uint32_t first_material = 0;
    bool flat = false;
    std::optional<Shape> shape;  // if it is a built-in one
};

// The scene's origin must have been chosen.
void add_instances(std::vector<PlacedMesh> placed, FlatScene& scene);

}  // namespace raymill
