#pragma once

#include "pipeline/job_request.h"

namespace raymill {

struct RenderOptions {
    JobRequest job;
    std::filesystem::path output;
    std::string device = "auto";
    std::optional<std::string> shard;
    std::uint64_t gpu_bytes = 0;   // 0 for no cap
    double timeout_seconds = 600;  // for a rank, a GPU or the disk to answer
    bool retry_failed = false;
    bool allow_mixed = false;

    bool streams() const { return output == "-"; }
};

}  // namespace raymill
