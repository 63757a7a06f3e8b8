#pragma once

#include "job/job.h"
#include "job/sampling/parameter.h"

namespace raymill {

// Returns the parameters of a checked job in the order in which they apply: a value comes before
// its parts. Fills in the job's axes and lists. `document` is the job as it was written.
std::vector<Parameter> read_parameters(const JobNode& root, const JobDocument& document,
                                       const FileLists& kept, Job& job);

}  // namespace raymill
