#pragma once

#include "scene/flat_scene.h"

namespace raymill {

struct WeighedLight {
    Light light;
    double power;  // for a distant light, the irradiance that it gives
};

// The emissive triangles of the scene's instances, each of which gets its first_emitter, and room
// in emitter_densities.
std::vector<WeighedLight> list_emitters(FlatScene& scene);

}  // namespace raymill
