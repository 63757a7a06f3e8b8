#pragma once

#include "job/job.h"

namespace raymill {

// Warnings of what is valid, but will not do what its writer most likely expects.
std::vector<std::string> find_ineffective_settings(const Job& job);

}  // namespace raymill
