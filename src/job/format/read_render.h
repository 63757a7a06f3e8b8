#pragma once

#include "job/schema/node.h"
#include "model/outputs.h"

namespace raymill {

RenderSettings read_render(const JobNode& render);

// The files of a frame, as a checked job's "outputs" and "render" ask for them.
std::vector<Output> read_outputs(const JobNode& job, const RenderSettings& render);

}  // namespace raymill
