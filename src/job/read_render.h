#pragma once

#include "job/node.h"
#include "job/outputs.h"

namespace raymill {

RenderSettings read_render(const JobNode& render);

// The files of a frame, as a checked job's "outputs" and "render" ask for them.
std::vector<Output> read_outputs(const JobNode& job, const RenderSettings& render);

}  // namespace raymill
