#pragma once

#include "scene/flat_scene.h"

namespace raymill {

// Lists the lights, which are in world coordinates, the emissive triangles and the environment map
// for next-event estimation. The instances, materials and environment must be in place. `radius`
// is that of what the picture is about, and decides how much distant light counts.
void add_light_table(const std::vector<LightSpec>& lights, double radius, FlatScene& scene);

}  // namespace raymill
