#include "schedule/work_queue.h"

#include <algorithm>
#include <utility>

namespace raymill {
namespace {

constexpr double kReportSeconds = 0.5;

}  // namespace

void WorkQueue::apply(const Assignment& assignment) {
    if (assignment.granted.empty() && !assignment.recall) return;
    const std::lock_guard lock(mutex_);
    ++next_.assignments_seen;
    has_asked_ = false;
    if (assignment.recall) {
        const FrameSet given = spare();
        for (FrameSet* set : {&held_, &unstarted_, &unloaded_}) *set = *set - given;
        next_.returned = next_.returned | given;
        owes_answer_ = true;
        return;
    }
    // A rank that was given up for lost may be granted what it still has.
    const FrameSet fresh = assignment.granted - held_;
    for (FrameSet* set : {&held_, &unstarted_, &unloaded_}) *set = *set | fresh;
    last_grant_ = assignment.granted.size();
    was_idle_ = false;
    granted_.notify_all();
}

std::optional<RankStatus> WorkQueue::report(double now, bool is_urgent) {
    const std::lock_guard lock(mutex_);
    if (now - counted_from_ >= 1) {
        pace_ = static_cast<std::uint64_t>(static_cast<double>(std::exchange(started_lately_, 0)) /
                                           (now - counted_from_));
        counted_from_ = now;
    }
    if (!is_urgent && !has_news() && now - reported_at_ < kReportSeconds) return std::nullopt;
    reported_at_ = now;
    owes_answer_ = false;
    next_.wanted = wanted();
    next_.spare = spare().size();
    next_.is_idle = was_idle_ = is_idle();
    has_asked_ = next_.wanted > 0;
    return std::exchange(next_,
                         {.assignments_seen = next_.assignments_seen, .rendered = next_.rendered});
}

void WorkQueue::wait_for_news(std::chrono::milliseconds most) {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, most, [&] { return has_news(); });
}

std::optional<std::uint64_t> WorkQueue::next(bool wait) {
    std::unique_lock lock(mutex_);
    granted_.wait(lock, [&] { return !wait || is_closed_ || !unloaded_.empty(); });
    if (is_closed_ || unloaded_.empty()) return std::nullopt;
    const std::uint64_t schedule_index = unloaded_[0];
    unloaded_ = unloaded_.slice(1, unloaded_.size());
    if (has_news()) changed_.notify_all();
    return schedule_index;
}

void WorkQueue::close() {
    const std::lock_guard lock(mutex_);
    is_closed_ = true;
    granted_.notify_all();
}

bool WorkQueue::start(std::uint64_t schedule_index) {
    const std::lock_guard lock(mutex_);
    if (!unstarted_.contains(schedule_index)) return false;
    unstarted_ = unstarted_ - FrameSet::range(schedule_index, schedule_index + 1);
    ++on_devices_;
    last_started_ = schedule_index;
    ++started_lately_;
    if (has_news()) changed_.notify_all();
    return true;
}

void WorkQueue::end() {
    const std::lock_guard lock(mutex_);
    --on_devices_;
    ++next_.rendered;
    if (has_news()) changed_.notify_all();
}

void WorkQueue::finish(const FrameSet& schedule_indices) {
    const std::lock_guard lock(mutex_);
    held_ = held_ - schedule_indices;
    next_.finished = next_.finished | schedule_indices;
    if (has_news()) changed_.notify_all();
}

FrameSet WorkQueue::bundle_of(std::uint64_t schedule_index) {
    const std::lock_guard lock(mutex_);
    return held_.within(bundling_.start_of(schedule_index), bundling_.end_of(schedule_index));
}

// A rank asks for about a second's work at a time, early enough to load it while the rest renders.
std::uint64_t WorkQueue::wanted() const {
    const std::uint64_t pace = std::max({pace_, started_lately_, std::uint64_t{devices_}});
    const bool runs_low =
        unstarted_.size() <= std::max(2 * std::max(pace, last_grant_), lookahead_);
    return !is_closed_ && unloaded_.empty() && runs_low ? pace : 0;
}

bool WorkQueue::has_news() const {
    return owes_answer_ || (!has_asked_ && wanted() > 0) || (is_idle() && !was_idle_) ||
           (held_.empty() && !next_.finished.empty());
}

// A rank can spare the later half of the bundles that it has not begun, or else of its frames.
FrameSet WorkQueue::spare() const {
    if (unstarted_.empty()) return {};
    const FrameSet begun = held_ == unstarted_ ? unstarted_.slice(0, 1) : held_ - unstarted_;
    FrameSet kept;
    for (const FrameSet::Range& range : begun.ranges())
        kept.append(bundling_.start_of(range.first), bundling_.end_of(range.end - 1));
    const FrameSet whole = unstarted_ - kept;
    if (!whole.empty())
        return whole.slice(whole.count_below(bundling_.start_of(whole[whole.size() / 2])),
                           whole.size());
    const std::uint64_t own = (unstarted_.size() + (on_devices_ > 0 ? 0 : 1)) / 2;
    // An asset that is still loading would keep another rank waiting just as long.
    const bool is_loaded =
        bundling_.start_of(last_started_) == bundling_.start_of(unstarted_[unstarted_.size() - 1]);
    return bundling_.may_split && is_loaded
               ? unstarted_.slice(
                     bundling_.cut_from(
                         unstarted_, bundling_.grain > 1 ? std::max<std::uint64_t>(own, 1) : own),
                     unstarted_.size())
               : FrameSet();
}

}  // namespace raymill
