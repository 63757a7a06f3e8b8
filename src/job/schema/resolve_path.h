// Finding the value that a dotted path names, for --set and for parameters.
#pragma once

#include "job/schema/key_path.h"
#include "job/schema/rule.h"

namespace raymill {

struct ResolvedPath {
    Json& value;       // null if it is absent and has no default
    const Rule* rule;  // null if the format does not know the path
    KeyPath path;      // with its indices in plain form; it ends at the first unknown key
};

enum class UnknownKeys { make, refuse };

// Makes what `root`, which is not yet checked, leaves out on the way, from the defaults. Throws an
// InputError.
ResolvedPath resolve_path(Json& root, const Rule& root_rule, const KeyPath& path,
                          UnknownKeys unknown);

}  // namespace raymill
