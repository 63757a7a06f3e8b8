#pragma once

#include "job/job.h"
#include "scene/flat_scene.h"

namespace raymill {

Shot make_shot(const FlatScene& scene, const RenderSettings& render, const FrameDescription& frame);

}  // namespace raymill
