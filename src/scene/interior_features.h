// Decides which of feature::of_interiors a scene gets. Their kernels are slower, so a scene goes
// without one unless its image, or its noise, gains by it.
#pragma once

#include "scene/emitters.h"

namespace raymill {

// `emitters` are the emissive triangles, and `lights` all others but the environment.
// `sky_radiance` is the mean over all directions, suns included.
KernelFeatures interior_features(const SceneSnapshot& scene, std::span<const WeighedLight> emitters,
                                 const std::vector<LightSpec>& lights, double sky_radiance);

}  // namespace raymill
