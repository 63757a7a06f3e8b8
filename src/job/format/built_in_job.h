#pragma once

#include <string>

#include "base/json.h"

namespace raymill {

// Returns the default job for a bare mesh file. `file_name` is relative to the job's folder.
Json job_for_mesh(const std::string& file_name);

// Returns the default job for every mesh file in and below the job's folder.
Json job_for_folder();

}  // namespace raymill
