#pragma once

#include "pipeline/job_request.h"
#include "pipeline/outcome.h"

namespace raymill {

struct PlanOptions {
    JobRequest job;
    std::filesystem::path dataset;  // whose kept lists to use, if any
    bool summary_only = false;
    std::optional<std::string> scene;  // the id of the frame to print as a job
};

// Writes to standard output what a job would render. Only rank 0 does anything.
Outcome run_plan(const PlanOptions& options, Team& team);

}  // namespace raymill
