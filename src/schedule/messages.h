// The messages between the ranks and the dispatcher. Frames are named by their schedule indices.
#pragma once

#include "schedule/frame_set.h"
#include "schedule/stage_timings.h"

namespace raymill {

struct RankStatus {
    std::uint64_t assignments_seen = 0;  // Number of grants and recalls that the rank has received.
    FrameSet finished;                   // The frames committed to disk since the last report.
    FrameSet returned;
    std::uint64_t rendered = 0;  // Number of frames rendered since the run started.
    std::uint64_t wanted = 0;    // Number of frames requested, or 0 if the rank has enough.
    std::uint64_t spare = 0;     // Number of frames that the rank would give back on a recall.
    bool is_idle = false;

    bool is_stopping = false;
    bool has_ended = false;
    bool is_stuck = false;       // One of the rank's threads will never end.
    bool has_withdrawn = false;  // The rank has ended, and leaves its frames to the others.
    std::string failure;
    StageTimings time;  // This is set once the rank has ended.

    std::string to_text() const;
    static RankStatus parse(const std::string& text);
};

// An empty assignment is a heartbeat, which shows that rank 0 is alive.
struct Assignment {
    FrameSet granted;
    bool recall = false;
    bool end = false;
    int exit_code = -1;  // Only the last assignment of a run sets this.

    std::string to_text() const;
    static Assignment parse(const std::string& text);
};

}  // namespace raymill
