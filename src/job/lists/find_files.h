#pragma once

#include "job/lists/entry_target.h"
#include "job/lists/glob.h"
#include "job/lists/list_file.h"
#include "job/schema/node.h"

namespace raymill {

// In both functions, `node` is the value of an `each` or a `choice`.
bool takes_all_formats(const JobNode& node);

// Lists the files that match the pattern and are of a type that the target takes. The notes and
// warnings count what was skipped.
ParsedList find_files(const JobNode& node, const Glob& glob, const EntryTarget& target);

}  // namespace raymill
