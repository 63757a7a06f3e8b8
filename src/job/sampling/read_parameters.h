#pragma once

#include "job/sampling/compiled_job.h"

namespace raymill {

// Returns the parameters of a checked job in the order in which they apply: a value comes before
// its parts. Fills in the job's axes and lists.
std::vector<Parameter> read_parameters(const CompiledJob& compiled, const FileLists& kept,
                                       Job& job);

}  // namespace raymill
