#pragma once

#include "pipeline/outcome.h"
#include "pipeline/render_options.h"

namespace raymill {

// Renders what the output folder lacks. Every rank calls it and gets the same exit code. Rank 0
// writes progress and notices to standard error.
Outcome run_render(const RenderOptions& options, Team& team);

}  // namespace raymill
