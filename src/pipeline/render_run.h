#pragma once

#include <filesystem>
#include <optional>
#include <ostream>
#include <vector>

#include "assets/asset.h"
#include "pipeline/outcome.h"

namespace raymill {

struct RenderOptions {
    std::filesystem::path job;
    std::filesystem::path output;
    std::string device = "auto";
    std::optional<std::string> frames;
    std::vector<std::string> overrides;
    LoadOptions loading;
    bool retry_failed = false;
};

// Renders what the output folder lacks. Every rank calls it and gets the same outcome. Rank 0
// writes progress and notices to standard error.
Outcome run_render(const RenderOptions& options, Team& team);

}  // namespace raymill
