#pragma once

#include "job/planner.h"
#include "scene/flat_scene.h"

namespace raymill {

// The frame must have its camera.
Shot make_shot(const FlatScene& scene, const RenderSettings& render, const FrameDescription& frame);

}  // namespace raymill
