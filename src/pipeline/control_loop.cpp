#include "pipeline/control_loop.h"

#include <fmt/core.h>

#include <iostream>

#include "base/clock.h"
#include "pipeline/progress.h"
#include "pipeline/stop_signals.h"
#include "schedule/dispatcher.h"

namespace raymill {
namespace {

using std::chrono::milliseconds;

// The worker's side of the dispatch protocol. Every rank runs it, including rank 0.
class WorkerRank {
  public:
    explicit WorkerRank(const ControlContext& context) : context_(context) {}

    std::optional<RankStatus> report(double now) {
        Pipeline& pipeline = context_.pipeline;
        stall_ = pipeline.find_stall(now, context_.timeout_seconds);
        // Read this before the work queue's report, which is final only once the pipeline has
        // ended.
        const bool has_ended = pipeline.has_ended() || is_stuck();
        const std::string failure = pipeline.failure();
        const bool is_stopping = stop_was_signalled() || !failure.empty();
        if (is_stopping) pipeline.stop();
        const std::pair state(is_stopping, has_ended);
        std::optional<RankStatus> report =
            context_.work_queue.report(now, std::exchange(state_, state) != state);
        if (!report) return report;
        std::tie(report->is_stopping, report->has_ended) = state;
        report->is_stuck = is_stuck();
        report->has_withdrawn = has_ended && pipeline.has_withdrawn();
        if (has_ended && !is_stuck()) {
            StageTimings& time = report->time = pipeline.stage_timings();
            time.awaiting_loads += context_.loading_seconds * static_cast<double>(time.devices);
        }
        if (!failure.empty()) report->failure = signed_by(context_.communicator, failure);
        return report;
    }

    // Returns the next message of the dispatch protocol, and serves the questions about files.
    std::optional<Communicator::Message> receive(double now) const {
        while (std::optional<Communicator::Message> message = context_.communicator.receive()) {
            if (!context_.missing_files.take(*message)) return message;
        }
        context_.missing_files.poll(now);
        return std::nullopt;
    }

    void apply(const Assignment& assignment) {
        context_.work_queue.apply(assignment);
        if (assignment.end) context_.pipeline.stop();
        was_told_to_end_ = was_told_to_end_ || assignment.end;
    }

    // Sleeps until the next poll. MPI cannot wake a thread, and each poll takes the core away from
    // a frame. Ranks request work before they need it, so fast polling is needed only on a rank 0
    // that serves many ranks, and at the end of a run.
    void wait_for_next_poll() const {
        const Communicator& communicator = context_.communicator;
        const bool polls_fast =
            was_told_to_end_ || (communicator.is_root() && communicator.size() > 8);
        context_.work_queue.wait_for_news(
            milliseconds(polls_fast ? 2 : (communicator.size() > 1 ? 20 : 50)));
    }

    bool has_ended() const { return state_.second; }
    bool is_stuck() const { return stall_ != Pipeline::Stall::none; }
    bool has_dead_disk() const { return stall_ == Pipeline::Stall::disk; }

  private:
    const ControlContext& context_;
    Pipeline::Stall stall_ = Pipeline::Stall::none;
    std::pair<bool, bool> state_;
    bool was_told_to_end_ = false;
};

class RootRank {
  public:
    RootRank(const ControlContext& context, const ResumeState& resume_state, Bundling bundling)
        : context_(context),
          resume_state_(resume_state),
          worker_(context),
          dispatcher_(resume_state.pending(), bundling, context.communicator.size(),
                      context.timeout_seconds) {}

    Outcome run() {
        Progress progress(std::cerr, terminal_columns(), resume_state_.done_before(),
                          resume_state_.pending().size());
        const Stopwatch watch;
        for (double shown_at = 0; step(), !dispatcher_.is_over(); worker_.wait_for_next_poll()) {
            if (context_.communicator.launched_rank() != 0 || watch.seconds() - shown_at < 0.1)
                continue;
            shown_at = watch.seconds();
            progress.update(std::min(dispatcher_.rendered(), resume_state_.pending().size()),
                            shown_at);
        }
        progress.clear();
        const double seconds =
            context_.starting_seconds + context_.loading_seconds + watch.seconds();
        print_timings(seconds);
        Outcome outcome = worker_.has_dead_disk() ? Outcome() : conclude(seconds);
        if (outcome.code == ExitCode::stopped && dispatcher_.has_no_rank_left())
            outcome = {ExitCode::run_failed,
                       "no rank is left that can read the job's files; mend the mounts, and run "
                       "the same command to resume"};
        if (!failure_.empty()) outcome = {ExitCode::run_failed, failure_};
        outcome.is_orderly = !is_any_stuck_ && lost_.empty() && dispatcher_.is_over();
        if (!lost_.empty())
            print_notice(
                "warning: the launcher must now kill a silent rank, and may then return an exit "
                "code of its own; raymill status tells whether the dataset is complete");
        for (int rank = 1; rank < context_.communicator.size() && outcome.is_orderly; ++rank)
            context_.communicator.send(
                rank, Assignment{.exit_code = static_cast<int>(outcome.code)}.to_text());
        return outcome;
    }

  private:
    void step() {
        const double now = clock_.now();
        if (const std::optional<RankStatus> own = worker_.report(now)) take(0, *own, now);
        while (const std::optional<Communicator::Message> message = worker_.receive(now))
            take(message->sender, RankStatus::parse(message->text), now);
        for (const auto& [rank, assignment] : dispatcher_.assignments(now)) {
            if (rank == 0) {
                worker_.apply(assignment);
            } else {
                context_.communicator.send(rank, assignment.to_text());
            }
        }
        const std::vector<int> before = std::exchange(lost_, dispatcher_.lost_ranks());
        for (const int rank : lost_) {
            if (std::binary_search(before.begin(), before.end(), rank)) continue;
            context_.log.say(
                fmt::format("warning: rank {} has been silent for {:g} s (--timeout), so its "
                            "frames go to the other ranks; its host is {}",
                            rank, context_.timeout_seconds,
                            context_.bindings[static_cast<std::size_t>(rank)].host));
        }
    }

    void take(int rank, const RankStatus& report, double now) {
        dispatcher_.receive(rank, report, now);
        if (failure_.empty()) failure_ = report.failure;
        is_any_stuck_ = is_any_stuck_ || report.is_stuck;
    }

    void print_timings(double seconds) const {
        const StageTimings time = dispatcher_.stage_timings();
        if (time.rays == 0 || context_.communicator.launched_rank() != 0) return;
        print_notice(time.summary(context_.starting_seconds, seconds));
    }

    // A merge can take minutes. It runs on another thread, so that the other ranks keep hearing
    // from rank 0.
    Outcome conclude(double seconds) {
        const std::uint64_t finished = dispatcher_.finished();
        std::future<Outcome> result = std::async(std::launch::async, [&] {
            Outcome outcome;
            const Outcome failure = attempt([&] {
                outcome = resume_state_.conclude(
                    finished, seconds, context_.starting_seconds + context_.loading_seconds);
            });
            return failure.failed() ? Outcome{ExitCode::run_failed, failure.message} : outcome;
        });
        while (result.wait_for(milliseconds(20)) != std::future_status::ready) step();
        return result.get();
    }

    const ControlContext& context_;
    const ResumeState& resume_state_;
    WorkerRank worker_;
    Dispatcher dispatcher_;
    WakingClock clock_;
    std::string failure_;
    bool is_any_stuck_ = false;
    std::vector<int> lost_;
};

}  // namespace

Outcome run_root_rank(const ControlContext& context, const ResumeState& resume_state,
                      Bundling bundling) {
    return RootRank(context, resume_state, bundling).run();
}

Outcome run_worker_rank(const ControlContext& context) {
    WorkerRank worker(context);
    WakingClock clock;
    for (double heard_at = 0;; worker.wait_for_next_poll()) {
        const double now = clock.now();
        while (const std::optional<Communicator::Message> message = worker.receive(now)) {
            const Assignment assignment = Assignment::parse(message->text);
            if (assignment.exit_code >= 0) return {static_cast<ExitCode>(assignment.exit_code), ""};
            worker.apply(assignment);
            heard_at = now;
        }
        if (const std::optional<RankStatus> report = worker.report(now))
            context.communicator.send(0, report->to_text());
        if (now - heard_at <= context.timeout_seconds) continue;
        context.pipeline.stop();
        if (worker.has_ended()) {
            return {ExitCode::run_failed,
                    signed_by(context.communicator,
                              fmt::format("rank 0 has been silent for {:g} s "
                                          "(--timeout); run the same command to resume",
                                          context.timeout_seconds)),
                    false};
        }
    }
}

}  // namespace raymill
