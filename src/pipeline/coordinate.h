// The main thread's part while frames render. It does nothing slow, so that rank 0 answers at once.
#pragma once

#include "pipeline/assembly_line.h"
#include "pipeline/outcome.h"
#include "pipeline/workload.h"

namespace raymill {

struct Post {
    Team& team;
    AssemblyLine& line;
    Backlog& backlog;
    Notices& notices;
    double timeout_seconds;
    double starting_seconds;
    double loading_seconds;  // before the line started, and besides those
};

// Rank 0 hands out the workload, shows the progress, concludes, and tells the others the exit code.
Outcome lead(const Post& post, const Workload& workload, Bundling bundling);

Outcome follow(const Post& post);

}  // namespace raymill
