// What `render` and `plan` both take from the command line.
#pragma once

#include "cluster/communicator.h"
#include "job/job.h"
#include "loader/loader_pool.h"
#include "schedule/frame_set.h"

namespace raymill {

struct JobRequest {
    std::filesystem::path file;
    std::vector<std::string> overrides;
    std::optional<std::string> frames;
    LoadOptions loading;
    LoadLimits limits;
};

// Loads the job with the lists that `dataset` has kept, if that names a folder. If `speaks` is
// true, warnings go to standard error. With `retries_failed`, a mended list file replaces the kept
// one where no finished frame would change.
Job open_job(const JobRequest& request, const std::filesystem::path& dataset, bool speaks = true,
             bool retries_failed = false);

// Returns a function that loads a file in a process of its own. `is_stopping` interrupts the loads.
AssetCache::Loader open_loader(
    const LoadLimits& limits, LoaderProcess::StopCheck is_stopping = [] { return false; });

// Makes a cache that loads files in processes of their own, one for each core. `is_stopping`
// interrupts the loads.
AssetCache open_cache(
    const JobRequest& request, LoaderProcess::StopCheck is_stopping = [] { return false; });

// Returns all of the job's frames if there is no `text`.
FrameSet select_frames(const std::optional<std::string>& text, const Job& job);

// Every rank must call this, and gets rank 0's lists. A folder is thus searched once, and all ranks
// agree on the frame ids.
FileLists share_lists(Communicator& communicator, const FileLists& lists);

struct RenderOptions {
    JobRequest job;
    std::filesystem::path output;
    std::string device = "auto";
    std::optional<std::string> shard;
    std::uint64_t gpu_bytes = 0;    // 0 for no cap
    std::uint64_t cache_bytes = 0;  // 0 for a fair share
    double timeout_seconds = 600;   // for a rank, a GPU or the disk to answer
    bool retry_failed = false;
    bool allow_mixed = false;

    bool streams() const { return output == "-"; }
};

}  // namespace raymill
