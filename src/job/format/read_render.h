#pragma once

#include "job/schema/node.h"
#include "model/clip.h"
#include "model/outputs.h"

namespace raymill {

RenderSettings read_render(const JobNode& render);

// Returns the files of each frame, as a checked job's "outputs" and "render" specify them.
std::optional<ClipSettings> read_time(const JobNode& job);
std::vector<Output> read_outputs(const JobNode& job, const RenderSettings& render);

}  // namespace raymill
