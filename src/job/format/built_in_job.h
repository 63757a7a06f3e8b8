#pragma once

#include <string>

#include "base/json.h"

namespace raymill {

// The job for a bare mesh file, of this name in the job's folder.
Json job_for_mesh(const std::string& file_name);

// The same for every mesh file in and below the job's folder.
Json job_for_folder();

}  // namespace raymill
