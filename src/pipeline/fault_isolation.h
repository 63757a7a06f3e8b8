// After a GPU fault, only a new process can use the GPU. So each frame that was in flight is
// rendered again in a process of its own, before any asset is blamed.
#pragma once

#include "pipeline/job_request.h"

namespace raymill {

// The isolated process gets this as its first argument, and must then call serve_isolated_frame().
constexpr const char* kIsolationCommand = "try-frame";

// Returns true if the frame makes the GPU fault or hang when it is rendered alone. Throws a
// RunError if a plain sphere does so too, because the GPU itself is then broken.
bool faults_alone(const RenderOptions& options, int ordinal, std::uint64_t id);

void serve_isolated_frame();

}  // namespace raymill
