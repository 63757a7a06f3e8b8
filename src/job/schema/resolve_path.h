// Finds the value that a dotted path names, for --set and for parameters.
#pragma once

#include "job/schema/key_path.h"
#include "job/schema/rule.h"

namespace raymill {

struct ResolvedPath {
    Json& value;       // null if it is absent and has no default
    const Rule* rule;  // null if the format does not know the path
    // The path with its indices normalized. It ends at the first unknown key.
    KeyPath path;
};

enum class UnknownKeys { make, refuse };

// Follows `path` from `root`, which has not been checked yet. Missing values along the way are
// created from their defaults. Throws an InputError.
ResolvedPath resolve_path(Json& root, const Rule& root_rule, const KeyPath& path,
                          UnknownKeys unknown);

}  // namespace raymill
