#pragma once

#include "pipeline/job_request.h"
#include "pipeline/outcome.h"

namespace raymill {

// Renders what the output folder lacks. Every rank calls it and gets the same exit code. Rank 0
// writes progress and notices to standard error.
Outcome run_render(const RenderOptions& options, Communicator& communicator);

}  // namespace raymill
