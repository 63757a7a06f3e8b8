#pragma once

#include "job/job.h"
#include "job/node.h"

namespace raymill {

// The view sets of a checked job; without any, one that holds the scene's camera.
std::vector<ViewSet> read_views(const JobNode& job, const RenderSettings& render);

}  // namespace raymill
