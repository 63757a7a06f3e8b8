#include "pipeline/streamer.h"

#include <fmt/core.h>

#include <iostream>

#include "base/text.h"
#include "pipeline/progress.h"
#include "pipeline/stop_signals.h"

namespace raymill {
namespace {

// At most three grants of this many frames are rendered ahead of the reader.
constexpr std::uint64_t kFramesPerGrant = 128;

// After a stop, the reader has this long to take the rest of the current frame.
constexpr double kGraceSeconds = 5;

}  // namespace

Streamer::Streamer(const RenderOptions& options, const Job& job, std::size_t devices)
    : options_(options),
      layout_(Layout::of(job)),
      own_(layout_.order.schedule_indices_of(select_frames(options.job.frames, job)) &
           shard_of(options, {}, job).part_of(FrameSet::all(layout_.frames), bundling_of(layout_))),
      work_queue_({layout_.frames, true}, devices),
      store_([this] { return work_queue_.bundle_of(0); }) {}

// A shard's ids may lie far apart, so the range that is searched grows until it holds some ids.
FrameSet Streamer::next_ids() {
    std::vector<FrameSet::Range> ids;
    for (std::uint64_t stretch = kFramesPerGrant; ids.empty() && next_id_ < layout_.frames;) {
        const std::uint64_t end = std::min(layout_.frames, next_id_ + stretch);
        const FrameSet schedule_indices =
            layout_.order.schedule_indices_of(FrameSet::range(next_id_, end));
        FrameSet found;
        for (const FrameSet::Range& range : schedule_indices.ranges()) {
            const FrameSet part = own_.within(range.first, range.end);
            for (const FrameSet::Range& own : part.ranges()) found.append(own.first, own.end);
        }
        if (found.size() > kFramesPerGrant) {
            stretch /= 2;
            continue;
        }
        for (std::uint64_t i = 0; i < found.size(); ++i)
            ids.push_back({layout_.order.id_at(found[i]), layout_.order.id_at(found[i]) + 1});
        next_id_ = end;
        stretch *= 2;
    }
    return FrameSet::of(std::move(ids));
}

Outcome Streamer::serve(Pipeline& pipeline, double start_up_seconds) {
    // Progress goes in plain lines, because the trainer may draw a bar of its own.
    Progress progress(std::cerr, 0, 0, own_.size());
    WakingClock clock;
    double running_at = 0;
    bool is_stuck = false;
    for (std::uint64_t granted = 0; !pipeline.has_ended() && !is_stuck;) {
        const double now = clock.now();
        const std::uint64_t finished = store_.written() + store_.failed();
        if (finished == own_.size() || stop_was_signalled() || store_.has_lost_reader() ||
            !pipeline.failure().empty()) {
            pipeline.stop();
        } else {
            running_at = now;
        }
        while (granted < own_.size() && granted <= finished + 2 * kFramesPerGrant) {
            const Assignment assignment{.granted = next_ids()};
            granted += assignment.granted.size();
            work_queue_.apply(assignment);
        }
        work_queue_.report(now, true);  // This clears the queue's list of finished frames.
        progress.update(finished, now);
        is_stuck =
            pipeline.find_stall(now, options_.timeout_seconds) != Pipeline::Stall::none ||
            ((finished < own_.size() || stop_was_signalled()) && now - running_at > kGraceSeconds);
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
    Outcome outcome =
        conclude(pipeline.failure(), start_up_seconds + clock.now(), start_up_seconds);
    outcome.is_orderly = !is_stuck;
    return outcome;
}

Outcome Streamer::conclude(const std::string& failure, double seconds,
                           double start_up_seconds) const {
    const std::uint64_t written = store_.written();
    const bool is_complete = written + store_.failed() == own_.size();
    if (!failure.empty()) return {ExitCode::run_failed, failure};
    if (!is_complete && !store_.has_lost_reader())
        return {ExitCode::stopped, "stopped after streaming " + count_of(written, "frame")};
    if (is_complete && store_.failed() > 0)
        return {ExitCode::frames_failed,
                fmt::format("{} of {} failed, and the stream went on without them", store_.failed(),
                            count_of(own_.size(), "frame"))};
    print_notice(fmt::format("streamed {} in {:.2f} s, with {:.2f} s of start-up{}",
                             count_of(written, "frame"), seconds, start_up_seconds,
                             is_complete ? "" : ", until the reader left"));
    return {};
}

}  // namespace raymill
