#include "pipeline/coordinate.h"

#include <fmt/core.h>

#include <iostream>

#include "base/stopwatch.h"
#include "cluster/dispatcher.h"
#include "pipeline/progress.h"
#include "pipeline/stop_signals.h"

namespace raymill {
namespace {

using std::chrono::milliseconds;

// Every rank's side of the talk, rank 0's included.
class Member {
  public:
    explicit Member(const Post& post) : post_(post) {}

    std::optional<Report> report(double now) {
        AssemblyLine& line = post_.line;
        stall_ = line.find_stall(now, post_.timeout_seconds);
        // Read before the backlog, which is complete only once the line has ended.
        const bool has_ended = line.has_ended() || is_stuck();
        const std::string failure = line.failure();
        const bool is_stopping = stop_was_signalled() || !failure.empty();
        if (is_stopping) line.stop();
        const std::pair state(is_stopping, has_ended);
        std::optional<Report> report =
            post_.backlog.report(now, std::exchange(state_, state) != state);
        if (!report) return report;
        std::tie(report->is_stopping, report->has_ended) = state;
        report->is_stuck = is_stuck();
        if (has_ended && !is_stuck()) {
            TimeSheet& time = report->time = line.time_sheet();
            time.awaiting_loads += post_.loading_seconds * static_cast<double>(time.devices);
        }
        if (!failure.empty()) report->failure = signed_by(post_.team, failure);
        return report;
    }

    void obey(const Order& order) {
        post_.backlog.obey(order);
        if (order.end) post_.line.stop();
        was_told_to_end_ = was_told_to_end_ || order.end;
    }

    // MPI cannot wake a thread, and each look at the mail takes the core from a frame. Work is
    // asked for ahead of need, so only a rank 0 with many others, and the end of a run, call for
    // haste.
    void rest() const {
        const Team& team = post_.team;
        const bool is_pressed = was_told_to_end_ || (team.is_leader() && team.size() > 8);
        post_.backlog.wait_for_news(milliseconds(is_pressed ? 2 : (team.size() > 1 ? 20 : 50)));
    }

    bool has_ended() const { return state_.second; }
    bool is_stuck() const { return stall_ != AssemblyLine::Stall::none; }
    bool has_dead_disk() const { return stall_ == AssemblyLine::Stall::disk; }

  private:
    const Post& post_;
    AssemblyLine::Stall stall_ = AssemblyLine::Stall::none;
    std::pair<bool, bool> state_;
    bool was_told_to_end_ = false;
};

class Leader {
  public:
    Leader(const Post& post, const Workload& workload, Bundling bundling)
        : post_(post),
          workload_(workload),
          member_(post),
          dispatcher_(workload.pending(), bundling, post.team.size(), post.timeout_seconds) {}

    Outcome run() {
        Progress progress(std::cerr, terminal_columns(), workload_.done_before(),
                          workload_.pending().size());
        const Stopwatch watch;
        for (double shown_at = 0; step(), !dispatcher_.is_over(); member_.rest()) {
            if (post_.team.launched_rank() != 0 || watch.seconds() - shown_at < 0.1) continue;
            shown_at = watch.seconds();
            progress.update(std::min(dispatcher_.rendered(), workload_.pending().size()), shown_at);
        }
        progress.clear();
        sum_up(watch.seconds());
        Outcome outcome = member_.has_dead_disk() ? Outcome() : conclude(watch.seconds());
        if (!failure_.empty()) outcome = {ExitCode::run_failed, failure_};
        outcome.is_orderly = !is_any_stuck_ && lost_.empty() && dispatcher_.is_over();
        for (int rank = 1; rank < post_.team.size() && outcome.is_orderly; ++rank)
            post_.team.send(rank, Order{.exit_code = static_cast<int>(outcome.code)}.to_text());
        return outcome;
    }

  private:
    void step() {
        const double now = clock_.now();
        if (const std::optional<Report> own = member_.report(now)) take(0, *own, now);
        while (const std::optional<Team::Letter> letter = post_.team.receive())
            take(letter->sender, Report::parse(letter->text), now);
        for (const auto& [rank, order] : dispatcher_.orders(now)) {
            if (rank == 0) {
                member_.obey(order);
            } else {
                post_.team.send(rank, order.to_text());
            }
        }
        const std::vector<int> before = std::exchange(lost_, dispatcher_.lost_ranks());
        for (const int rank : lost_) {
            if (std::binary_search(before.begin(), before.end(), rank)) continue;
            post_.notices.say(
                fmt::format("warning: rank {} has been silent for {:g} s (--timeout), so its "
                            "frames go to the others",
                            rank, post_.timeout_seconds));
        }
    }

    void take(int rank, const Report& report, double now) {
        dispatcher_.receive(rank, report, now);
        if (failure_.empty()) failure_ = report.failure;
        is_any_stuck_ = is_any_stuck_ || report.is_stuck;
    }

    void sum_up(double seconds) const {
        const TimeSheet time = dispatcher_.time_sheet();
        if (time.rays == 0 || post_.team.launched_rank() != 0) return;
        seconds += post_.starting_seconds + post_.loading_seconds;
        std::cerr << "raymill: " + time.summary(post_.starting_seconds, seconds) + '\n';
    }

    // A merge can take minutes, during which the others must still hear from this rank.
    Outcome conclude(double seconds) {
        const std::uint64_t finished = dispatcher_.finished();
        std::future<Outcome> result = std::async(std::launch::async, [&] {
            Outcome outcome;
            const Outcome failure =
                attempt([&] { outcome = workload_.conclude(finished, seconds); });
            return failure.failed() ? Outcome{ExitCode::run_failed, failure.message} : outcome;
        });
        while (result.wait_for(milliseconds(20)) != std::future_status::ready) step();
        return result.get();
    }

    const Post& post_;
    const Workload& workload_;
    Member member_;
    Dispatcher dispatcher_;
    WakingClock clock_;
    std::string failure_;
    bool is_any_stuck_ = false;
    std::vector<int> lost_;
};

}  // namespace

Outcome lead(const Post& post, const Workload& workload, Bundling bundling) {
    return Leader(post, workload, bundling).run();
}

Outcome follow(const Post& post) {
    Member member(post);
    WakingClock clock;
    for (double heard_at = 0;; member.rest()) {
        const double now = clock.now();
        while (const std::optional<Team::Letter> letter = post.team.receive()) {
            const Order order = Order::parse(letter->text);
            if (order.exit_code >= 0) return {static_cast<ExitCode>(order.exit_code), ""};
            member.obey(order);
            heard_at = now;
        }
        if (const std::optional<Report> report = member.report(now))
            post.team.send(0, report->to_text());
        if (now - heard_at <= post.timeout_seconds) continue;
        post.line.stop();
        if (member.has_ended()) {
            return {ExitCode::run_failed,
                    signed_by(post.team, fmt::format("rank 0 has been silent for {:g} s "
                                                     "(--timeout); run the same command to resume",
                                                     post.timeout_seconds)),
                    false};
        }
    }
}

}  // namespace raymill
