#pragma once

#include "scene/emitters.h"

namespace raymill {

// For gradients, a light whose emission is a parameter is sampled even if it is dark.
enum class LightSampling { by_power, for_gradients };

// Lists the lights, the emissive triangles and the environment map for next-event estimation.
// `lights` are in the scene's coordinates. `scene` must be complete, apart from its light table.
std::shared_ptr<const LightTable> build_light_table(const SceneSnapshot& scene,
                                                    const std::vector<LightSpec>& lights,
                                                    EmissionCache& emission,
                                                    LightSampling sampling);

// Returns Light::emission over LightSpec::strength.
double emission_per_strength(const LightSpec& light);

}  // namespace raymill
