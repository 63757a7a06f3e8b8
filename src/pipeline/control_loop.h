// The main thread's part while frames render. It does nothing slow, so that rank 0 answers at once.
#pragma once

#include "pipeline/outcome.h"
#include "pipeline/pipeline.h"
#include "pipeline/resume_state.h"

namespace raymill {

struct ControlContext {
    Communicator& communicator;
    Pipeline& pipeline;
    WorkQueue& work_queue;
    Log& log;
    double timeout_seconds;
    double starting_seconds;
    double loading_seconds;  // before the line started, and besides those
};

// Rank 0 hands out the workload, shows the progress, concludes, and tells the others the exit code.
Outcome run_root_rank(const ControlContext& context, const ResumeState& resume_state,
                      Bundling bundling);

Outcome run_worker_rank(const ControlContext& context);

}  // namespace raymill
