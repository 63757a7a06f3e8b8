#pragma once

#include <map>

#include "job/schema/node.h"

namespace raymill {

using CategoryIds = std::map<std::string, std::uint32_t>;

// Everything of a checked scene but its camera.
SceneDescription read_scene(const JobNode& scene, const CategoryIds& categories);

}  // namespace raymill
