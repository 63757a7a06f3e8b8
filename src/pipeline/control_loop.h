// The control loop runs on the main thread while frames render. It does nothing slow, so that rank
// 0 answers at once.
#pragma once

#include "pipeline/outcome.h"
#include "pipeline/pipeline.h"
#include "pipeline/resume_state.h"

namespace raymill {

struct ControlContext {
    Communicator& communicator;
    Pipeline& pipeline;
    WorkQueue& work_queue;
    MissingFiles& missing_files;
    const std::vector<RankBinding>& bindings;
    Log& log;
    double timeout_seconds;
    double starting_seconds;
    // The time spent loading before the pipeline started. It is not part of `starting_seconds`.
    double loading_seconds;
};

// Rank 0 dispatches the pending frames, shows the progress, concludes the run, and sends the exit
// code to the other ranks.
Outcome run_root_rank(const ControlContext& context, const ResumeState& resume_state,
                      Bundling bundling);

Outcome run_worker_rank(const ControlContext& context);

}  // namespace raymill
