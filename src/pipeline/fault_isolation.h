// After a GPU fault, only a new process can use the GPU. So a frame that was on it is tried alone
// in one, before any asset is blamed.
#pragma once

#include "pipeline/job_request.h"

namespace raymill {

// The program's first argument in that process. It must then call `serve_isolated_frame`.
constexpr const char* kIsolationCommand = "try-frame";

// Throws a RunError if the GPU fails on a plain sphere too, and so proves nothing.
bool faults_alone(const RenderOptions& options, int ordinal, std::uint64_t id);

void serve_isolated_frame();

}  // namespace raymill
