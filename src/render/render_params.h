#pragma once

#include "job/sampling/planner.h"
#include "scene/flat_scene.h"

namespace raymill {

// The frame must have its camera.
RenderParams make_params(const FlatScene& scene, const RenderSettings& render,
                         const FrameDescription& frame);

}  // namespace raymill
