#pragma once

#include "job/sampling/compiled_job.h"

namespace raymill {

// Returns the job's own categories. If it has none, returns every category that its scene
// and parameters can give an object, numbered in sorted order.
CategoryNames read_categories(const CompiledJob& compiled);

// Returns true if the path, within the scene, is that of an object's or a part's category.
bool is_category_path(const KeyPath& path);

}  // namespace raymill
