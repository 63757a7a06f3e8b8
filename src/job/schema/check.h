#pragma once

#include "job/schema/rule.h"
#include "job/schema/sources.h"

namespace raymill {

// `value`, which stands at `path`, with every default filled in. Throws an InputError that names
// the first fault. A null counts as absent in a map, and where a key has no default.
Json check(const Rule& rule, const Json& value, const KeyPath& path, const Sources& sources);

}  // namespace raymill
