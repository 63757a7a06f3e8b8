#pragma once

#include "pipeline/job_request.h"
#include "pipeline/outcome.h"

namespace raymill {

struct RenderOptions {
    JobRequest job;
    std::filesystem::path output;
    std::string device = "auto";
    bool retry_failed = false;
};

// Renders what the output folder lacks. Every rank calls it and gets the same outcome. Rank 0
// writes progress and notices to standard error.
Outcome run_render(const RenderOptions& options, Team& team);

}  // namespace raymill
