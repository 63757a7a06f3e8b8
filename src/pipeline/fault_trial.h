// After a GPU fault, only a new process can use the GPU. So a frame that was on it is tried alone
// in one, before any asset is blamed.
#pragma once

#include "pipeline/render_options.h"

namespace raymill {

// The program's first argument in that process. It must then call `serve_trial`.
constexpr const char* kTrialCommand = "try-frame";

// Throws a RunError if the GPU fails on a plain sphere too, and so proves nothing.
bool faults_alone(const RenderOptions& options, int ordinal, std::uint64_t id);

void serve_trial();

}  // namespace raymill
