#include "schedule/dispatcher.h"

#include <algorithm>
#include <utility>

namespace raymill {
namespace {

constexpr double kWatchSeconds = 0.05;

// Frames are not recalled until this long after a grant. Work that ends sooner is not worth loading
// again on another rank.
constexpr double kPatienceSeconds = 0.5;

}  // namespace

Dispatcher::Dispatcher(FrameSet schedule_indices, Bundling bundling, int ranks,
                       double timeout_seconds)
    : fresh_(std::move(schedule_indices)),
      bundling_(bundling),
      timeout_(timeout_seconds),
      ranks_(static_cast<std::size_t>(ranks)) {
    for (Rank& rank : ranks_) {
        rank.last.wanted = 1;
        rank.last.is_idle = true;
        asking_.push_back(&rank);
    }
}

void Dispatcher::receive(int rank, const RankStatus& report, double now) {
    Rank& sender = ranks_.at(static_cast<std::size_t>(rank));
    // The frames of a lost rank have been reassigned, and count only when their new rank finishes
    // them.
    const FrameSet finished = sender.held & report.finished;
    const FrameSet returned =
        report.has_withdrawn ? sender.held - finished : (sender.held - finished) & report.returned;
    sender.held = sender.held - finished - returned;
    if (!returned.empty()) returned_ = returned_ | returned;
    held_ -= finished.size() + returned.size();
    finished_ += finished.size();
    rendered_ += report.rendered - sender.last.rendered;
    sender.last = report;
    sender.heard_at = now;
    sender.is_lost = false;
    is_ending_ = is_ending_ || report.is_stopping;
    const bool asks = report.wanted > 0 && sender.is_settled();
    if (asks && std::count(asking_.begin(), asking_.end(), &sender) == 0)
        asking_.push_back(&sender);
    may_grant_ = may_grant_ || asks || !returned.empty();
}

Dispatcher::Assignments Dispatcher::assignments(double now) {
    Assignments assignments;
    if (now - watched_at_ >= kWatchSeconds) {
        watched_at_ = now;
        watch(now, assignments);
        is_ending_ = is_ending_ || has_no_rank_left();
        if (!is_ending_ && unassigned() == 0) recall(now, assignments);
    }
    is_ending_ = is_ending_ || unassigned() + held_ == 0;
    if (is_ending_) {
        for (Rank& rank : ranks_) {
            if (!std::exchange(rank.was_told_to_end, true))
                tell(rank, {.end = true}, now, assignments);
        }
    } else if (std::exchange(may_grant_, false)) {
        grant(now, assignments);
    }
    return assignments;
}

bool Dispatcher::is_over() const {
    return is_ending_ && std::all_of(ranks_.begin(), ranks_.end(), [](const Rank& rank) {
               return rank.last.has_ended || rank.is_lost;
           });
}

bool Dispatcher::has_no_rank_left() const { return std::ranges::none_of(ranks_, &Rank::is_active); }

StageTimings Dispatcher::stage_timings() const {
    StageTimings total;
    for (const Rank& rank : ranks_) total.add(rank.last.time);
    return total;
}

std::vector<int> Dispatcher::lost_ranks() const {
    std::vector<int> lost;
    for (std::size_t i = 0; i < ranks_.size(); ++i) {
        if (ranks_[i].is_lost) lost.push_back(static_cast<int>(i));
    }
    return lost;
}

std::uint64_t Dispatcher::bundles_left(std::uint64_t most) const {
    return bundling_.count_in(returned_, 0, most) + bundling_.count_in(fresh_, fresh_taken_, most);
}

FrameSet Dispatcher::take(std::uint64_t count, bool whole_bundles) {
    const bool is_fresh = returned_.empty();
    const FrameSet& source = is_fresh ? fresh_ : returned_;
    const std::uint64_t from = is_fresh ? fresh_taken_ : 0;
    std::uint64_t end = bundling_.cut_from(source, std::min(from + count, source.size()));
    if (whole_bundles) end = source.count_below(bundling_.end_of(source[end - 1]));
    FrameSet taken = source.slice(from, end);
    if (is_fresh) {
        fresh_taken_ = end;
    } else {
        returned_ = returned_.slice(end, returned_.size());
    }
    return taken;
}

void Dispatcher::tell(Rank& rank, Assignment assignment, double now, Assignments& assignments) {
    if (assignment.recall || !assignment.granted.empty()) ++rank.assignments_sent;
    rank.told_at = now;
    assignments.emplace_back(&rank - ranks_.data(), std::move(assignment));
}

void Dispatcher::grant(double now, Assignments& assignments) {
    std::erase_if(asking_,
                  [](const Rank* rank) { return !rank->is_settled() || rank->last.wanted == 0; });
    const auto busy = std::stable_partition(asking_.begin(), asking_.end(),
                                            [](const Rank* rank) { return rank->last.is_idle; });
    auto next = asking_.begin();
    for (; next != asking_.end() && unassigned() > 0; ++next) {
        // The last bundles are kept for whichever ranks become idle first.
        if (next >= busy && bundles_left(ranks_.size()) < ranks_.size()) break;
        const auto idle = static_cast<std::uint64_t>(std::max(busy - next, 1L));
        const std::uint64_t fair = std::max(unassigned() / (2 * ranks_.size()), 1UL);
        Rank& rank = **next;
        const FrameSet granted = bundling_.may_split && bundles_left(idle) < idle
                                     ? take((unassigned() + idle - 1) / idle, false)
                                     : take(std::min(rank.last.wanted, fair), true);
        rank.held = rank.held | granted;
        rank.granted_at = now;
        held_ += granted.size();
        tell(rank, {.granted = granted}, now, assignments);
    }
    asking_.erase(asking_.begin(), next);
}

void Dispatcher::recall(double now, Assignments& assignments) {
    std::ptrdiff_t needed = 0;
    std::vector<Rank*> lenders;
    for (Rank& rank : ranks_) {
        if (!rank.is_settled()) continue;
        if (rank.last.is_idle) ++needed;
        if (rank.last.spare > 0 && now - rank.granted_at >= kPatienceSeconds)
            lenders.push_back(&rank);
    }
    std::stable_sort(lenders.begin(), lenders.end(),
                     [](const Rank* a, const Rank* b) { return a->last.spare > b->last.spare; });
    lenders.resize(static_cast<std::size_t>(std::min(needed, std::ssize(lenders))));
    for (Rank* lender : lenders) tell(*lender, {.recall = true}, now, assignments);
}

void Dispatcher::watch(double now, Assignments& assignments) {
    for (auto rank = ranks_.begin() + 1; rank != ranks_.end(); ++rank) {
        if (rank->is_lost) continue;
        if (now - rank->heard_at > timeout_) {
            rank->is_lost = may_grant_ = true;
            held_ -= rank->held.size();
            returned_ = returned_ | std::exchange(rank->held, {});
        } else if (now - rank->told_at > timeout_ / 4) {
            tell(*rank, {}, now, assignments);
        }
    }
}

}  // namespace raymill
