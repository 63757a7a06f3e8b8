#pragma once

#include "base/json.h"
#include "job/schema/sources.h"

namespace raymill {

// A job's JSON as its files and the command line give it, before it is checked.
// NOLINTNEXTLINE(bugprone-exception-escape): Json's default constructor cannot throw
struct JobDocument {
    Json json;  // The job, with the scene's contents in place of the scene's path.
    Sources sources;
};

// `file` is a job, a scene, a mesh or a folder of meshes. Each override is PATH=VALUE, and they
// apply in order.
JobDocument assemble_job(const std::filesystem::path& file,
                         const std::vector<std::string>& overrides);

// The text is a job or a scene, whose paths are relative to the working directory.
JobDocument assemble_job_from_text(std::string_view json,
                                   const std::vector<std::string>& overrides);

}  // namespace raymill
