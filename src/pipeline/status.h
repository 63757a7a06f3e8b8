// The commands that need a dataset, but none of its job's files. Only rank 0 does anything.
#pragma once

#include <filesystem>

#include "pipeline/outcome.h"

namespace raymill {

struct StatusOptions {
    std::filesystem::path dataset;
    bool as_json = false;
    bool verify = false;
    bool mark = false;
};

Outcome run_status(const StatusOptions& options, Team& team);

Outcome run_merge(const std::filesystem::path& dataset, Team& team);

}  // namespace raymill
