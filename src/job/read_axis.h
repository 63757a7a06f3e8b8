#pragma once

#include "job/job.h"
#include "job/node.h"

namespace raymill {

// The files that a checked job's parameter runs through, if it has one.
std::optional<FileAxis> read_axis(const JobNode& job);

}  // namespace raymill
