#pragma once

#include "job/sampling/compiled_job.h"

namespace raymill {

// The job's own list, or else every name that its scene and parameters can give an object, sorted.
std::vector<std::string> read_categories(const CompiledJob& compiled);

}  // namespace raymill
