// Estimates how much a job will write.
#pragma once

#include "job/job.h"

namespace raymill {

// Both summaries are for rendering `frames` of the job's frames.
std::string summary_json(const Job& job, std::uint64_t frames);
std::string summary_text(const Job& job, std::uint64_t frames);

}  // namespace raymill
