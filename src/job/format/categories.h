#pragma once

#include "job/sampling/compiled_job.h"

namespace raymill {

// Returns the job's own categories. If it has none, returns every category that its scene
// and parameters can give an object, numbered in sorted order.
CategoryNames read_categories(const CompiledJob& compiled);

}  // namespace raymill
