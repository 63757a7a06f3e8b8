#pragma once

#include "job/node.h"

namespace raymill {

// Everything of a checked scene but its camera.
SceneDescription read_scene(const JobNode& scene);

}  // namespace raymill
