// What ranks and their dispatcher say to each other. Frames are named by their places.
#pragma once

#include "schedule/frame_set.h"
#include "schedule/stage_timings.h"

namespace raymill {

struct RankStatus {
    std::uint64_t assignments_seen = 0;  // that granted or recalled frames
    FrameSet finished;                   // and on the disk, since the last report
    FrameSet returned;
    std::uint64_t rendered = 0;  // in all
    std::uint64_t wanted = 0;    // 0 if it has enough
    std::uint64_t spare = 0;     // that it would give back
    bool is_idle = false;

    bool is_stopping = false;
    bool has_ended = false;
    bool is_stuck = false;  // one of its threads will never end
    std::string failure;
    StageTimings time;  // once it has ended

    std::string to_text() const;
    static RankStatus parse(const std::string& text);
};

// An empty one shows that rank 0 is alive.
struct Assignment {
    FrameSet granted;
    bool recall = false;
    bool end = false;
    int exit_code = -1;  // in the last order

    std::string to_text() const;
    static Assignment parse(const std::string& text);
};

}  // namespace raymill
