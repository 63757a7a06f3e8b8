#pragma once

#include "job/job.h"
#include "job/node.h"

namespace raymill {

// Everything of a checked scene but its camera. The object that `axis` names is left without a
// file.
SceneDescription read_scene(const JobNode& scene, const std::optional<FileAxis>& axis);

}  // namespace raymill
