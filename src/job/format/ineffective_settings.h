#pragma once

#include "job/job.h"

namespace raymill {

// Returns warnings about settings that are valid, but will not do what their writer most likely
// expects.
std::vector<std::string> find_ineffective_settings(const Job& job);

}  // namespace raymill
