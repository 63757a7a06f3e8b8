#pragma once

#include "scene/flat_scene.h"

namespace raymill {

// Lists the scene's lights, emissive triangles and environment map for next-event estimation. The
// instances, materials and environment must be in place.
void add_light_table(const std::vector<LightDescription>& lights, FlatScene& scene);

}  // namespace raymill
