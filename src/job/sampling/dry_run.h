#pragma once

#include "job/job.h"

namespace raymill {

// Works out a sample of the job's frames that has every view set and every kind of entry in it, so
// that a mistake is refused at the start and not met days later. Returns the scene of frame 0.
// Throws an InputError.
SceneDescription dry_run(const Job& job);

}  // namespace raymill
