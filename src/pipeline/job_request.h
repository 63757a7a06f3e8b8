// What `render` and `plan` both take from the command line.
#pragma once

#include "base/frame_set.h"
#include "cluster/team.h"
#include "job/job.h"
#include "scene/loader_process.h"

namespace raymill {

struct JobRequest {
    std::filesystem::path file;
    std::vector<std::string> overrides;
    std::optional<std::string> frames;
    LoadOptions loading;
    LoadLimits limits;
};

// With the lists that `dataset` has kept, if it names one. If it `speaks`, says so on standard
// error.
Job open_job(const JobRequest& request, const std::filesystem::path& dataset, bool speaks = true);

// All of the job's, if there is no `text`.
FrameSet select_frames(const std::optional<std::string>& text, const Job& job);

// Every rank calls it, and gets rank 0's lists: a folder is searched once, and all agree on the
// ids.
FileLists share_lists(Team& team, const FileLists& lists);

}  // namespace raymill
