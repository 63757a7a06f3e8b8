#pragma once

#include "job/schema/rule.h"
#include "job/schema/sources.h"

namespace raymill {

// Checks `value`, which is at `path` in the job, and returns it with every default filled in.
// Throws an InputError that names the first error. A null counts as absent in a map, and for a key
// that has no default.
Json check(const Rule& rule, const Json& value, const KeyPath& path, const Sources& sources);

}  // namespace raymill
