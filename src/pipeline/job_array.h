// Checks a task of a Slurm job array against its --shard. Slurm cannot distinguish a whole array
// from a rerun of some of its indices, so the number of shards is never inferred.
#pragma once

#include "pipeline/job_request.h"
#include "schedule/shard.h"

namespace raymill {

// Throws an InputError for a bad --shard, or for an array task that names no shard or frames.
Shard shard_of(const RenderOptions& options, const Launcher& launcher, const Job& job);

// Looks for a shard that no task of this submission will render, and that `is_untouched`. An array
// that starts at 1 or has a step is then taken for a mistake, and refused with an InputError. Any
// other may be one of several submissions, and its first task gets a warning.
std::optional<std::string> check_array_covers_shards(
    const Launcher& launcher, Shard own, const std::function<bool(Shard)>& is_untouched);

}  // namespace raymill
