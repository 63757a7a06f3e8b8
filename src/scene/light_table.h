#pragma once

#include "scene/emitters.h"

namespace raymill {

// Lists the lights, the emissive triangles and the environment map for next-event estimation.
// `lights` are in the scene's coordinates. `scene` must be complete, apart from its light table.
std::shared_ptr<const LightTable> build_light_table(const SceneSnapshot& scene,
                                                    const std::vector<LightSpec>& lights,
                                                    EmissionCache& emission);

}  // namespace raymill
