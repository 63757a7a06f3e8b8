#pragma once

#include "schedule/messages.h"
#include "schedule/shard.h"

namespace raymill {

// Rank 0's record of which rank renders which frames. The dispatcher grants whole bundles when
// ranks ask, recalls unstarted frames when other ranks are idle, and reassigns the work of a rank
// that is silent or withdraws. It has no clock and sends nothing itself, so that a simulation can
// drive it.
class Dispatcher {
  public:
    using Assignments = std::vector<std::pair<int, Assignment>>;

    Dispatcher(FrameSet schedule_indices, Bundling bundling, int ranks, double timeout_seconds);

    void receive(int rank, const RankStatus& report, double now);

    // Returns the assignments to send now, each with its destination rank.
    Assignments assignments(double now);

    // Returns true once every rank has ended or is lost.
    bool is_over() const;

    std::vector<int> lost_ranks() const;

    // Returns true if every rank is lost or has withdrawn.
    bool has_no_rank_left() const;

    // Returns the summed timings of the ranks that have ended.
    StageTimings stage_timings() const;
    std::uint64_t rendered() const { return rendered_; }
    std::uint64_t finished() const { return finished_; }

  private:
    struct Rank {
        FrameSet held;
        std::uint64_t assignments_sent = 0;
        RankStatus last;
        double heard_at = 0, told_at = 0, granted_at = 0;
        bool is_lost = false, was_told_to_end = false;

        bool is_active() const { return !is_lost && !last.has_withdrawn; }
        bool is_settled() const { return is_active() && last.assignments_seen == assignments_sent; }
    };

    std::uint64_t unassigned() const { return returned_.size() + fresh_.size() - fresh_taken_; }
    std::uint64_t bundles_left(std::uint64_t most) const;
    FrameSet take(std::uint64_t count, bool whole_bundles);
    void tell(Rank& rank, Assignment assignment, double now, Assignments& assignments);
    void grant(double now, Assignments& assignments);
    void recall(double now, Assignments& assignments);
    void watch(double now, Assignments& assignments);

    FrameSet fresh_, returned_;
    std::uint64_t fresh_taken_ = 0;
    Bundling bundling_;
    double timeout_;
    std::vector<Rank> ranks_;
    std::vector<Rank*> asking_;
    bool may_grant_ = true;  // True if something has changed since the last call of grant().
    bool is_ending_ = false;
    double watched_at_ = 0;
    std::uint64_t held_ = 0, rendered_ = 0, finished_ = 0;
};

}  // namespace raymill
