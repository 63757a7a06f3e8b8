#pragma once

#include "model/scene_description.h"

namespace raymill {

// Throws an InputError if the objects' rules cannot be followed, whatever their meshes are.
void check_place_rules(const SceneDescription& scene);

}  // namespace raymill
