#pragma once

#include "frames/scene_measure.h"

namespace raymill {

// Returns queries that the host answers from the scene's own trees, or null if it has no geometry.
std::unique_ptr<SceneQueries> query_scene(const MeasuredScene& scene, const RenderSettings& render);

}  // namespace raymill
