// Tests of the real dispatcher and work queues, with simulated devices, clock and network.
#include "schedule/dispatcher.h"

#include <deque>
#include <numbers>
#include <numeric>
#include <queue>
#include <utility>

#include "schedule/work_queue.h"
#include "support/check.h"
#include "support/statistics.h"

namespace raymill::test {
namespace {

class Simulation {
  public:
    static constexpr double kLatency = 0.001;

    // An asset's cost is shared evenly by its frames.
    Simulation(std::vector<double> costs, Bundling bundling, int ranks, double timeout = 600)
        : renders(costs.size() * bundling.size),
          costs_(std::move(costs)),
          bundling_(bundling),
          dispatcher_(FrameSet::all(renders.size()), bundling, ranks, timeout) {
        for (int i = 0; i < ranks; ++i) ranks_.emplace_back(bundling);
    }

    void silence(int rank, double from, double until) {
        ranks_[static_cast<std::size_t>(rank)].silence = {from, until};
    }

    void run() {
        for (int rank = 0; rank < std::ssize(ranks_); ++rank) wake_often(rank);
        dispatch_often();
        while (!dispatcher_.is_over() && now_ < 1e5) {
            const Event event = events_.top();
            events_.pop();
            now_ = event.time;
            event.action();
        }
        REQUIRE(dispatcher_.finished() == renders.size());
    }

    double busy_share() const {
        return std::accumulate(costs_.begin(), costs_.end(), 0.0) / now_ /
               static_cast<double>(ranks_.size());
    }
    double seconds() const { return now_; }

    std::vector<int> renders;  // How often each frame was rendered.
    std::uint64_t loads = 0, reports = 0;

  private:
    struct Event {
        double time;
        std::uint64_t number;
        std::function<void()> action;

        bool operator<(const Event& other) const {
            return std::tie(time, number) > std::tie(other.time, other.number);
        }
    };

    struct Rank {
        explicit Rank(Bundling bundling) : work_queue(bundling, 1) {}

        WorkQueue work_queue;
        std::deque<std::uint64_t> loaded;
        std::uint64_t asset = -1;
        bool is_rendering = false, was_told_to_end = false;
        std::pair<double, double> silence;
    };

    void after(double seconds, std::function<void()> action) {
        events_.push({now_ + seconds, ++count_, std::move(action)});
    }

    // Schedules an action on a rank. A silent rank runs all the actions that it missed when it
    // wakes.
    void on_rank(int number, double seconds, const std::function<void(Rank&)>& action) {
        Rank& rank = ranks_[static_cast<std::size_t>(number)];
        const bool is_silent =
            now_ + seconds >= rank.silence.first && now_ + seconds < rank.silence.second;
        after(is_silent ? rank.silence.second - now_ : seconds, [this, number, &rank, action] {
            action(rank);
            work(number, rank);
        });
    }

    void work(int number, Rank& rank) {
        while (const std::optional<std::uint64_t> schedule_index = rank.work_queue.next(false))
            rank.loaded.push_back(*schedule_index);
        for (; !rank.is_rendering && !rank.loaded.empty(); rank.loaded.pop_front()) {
            const std::uint64_t schedule_index = rank.loaded.front();
            if (!rank.work_queue.start(schedule_index)) continue;
            rank.is_rendering = true;
            ++renders.at(schedule_index);
            if (std::exchange(rank.asset, schedule_index / bundling_.size) !=
                schedule_index / bundling_.size)
                ++loads;
            on_rank(number, costs_[rank.asset] / static_cast<double>(bundling_.size),
                    [schedule_index](Rank& own) {
                        own.is_rendering = false;
                        own.work_queue.end();
                        own.work_queue.finish(FrameSet::range(schedule_index, schedule_index + 1));
                    });
        }
        std::optional<RankStatus> report = rank.work_queue.report(now_, rank.was_told_to_end);
        if (!report) return;
        report->has_ended = rank.was_told_to_end;
        ++reports;
        after(kLatency, [this, number, report] { dispatcher_.receive(number, *report, now_); });
    }

    void wake_often(int number) {
        on_rank(number, 0.5, [this, number](Rank& /*rank*/) { wake_often(number); });
    }

    // Runs the dispatcher as often as rank 0 polls for messages.
    void dispatch_often() {
        for (const auto& entry : dispatcher_.assignments(now_)) {
            on_rank(entry.first, kLatency, [assignment = entry.second](Rank& rank) {
                rank.work_queue.apply(assignment);
                rank.was_told_to_end = rank.was_told_to_end || assignment.end;
            });
        }
        after(0.002, [this] { dispatch_often(); });
    }

    std::vector<double> costs_;
    Bundling bundling_;
    Dispatcher dispatcher_;
    std::deque<Rank> ranks_;
    std::priority_queue<Event> events_;
    std::uint64_t count_ = 0;
    double now_ = 0;
};

// Returns log-normal costs with a median of 1 and a sigma of 1.
std::vector<double> log_normal_costs(std::size_t count, uint32_t seed = 1) {
    Random random(seed);
    std::vector<double> costs(count);
    for (double& cost : costs) {
        const double radius = std::sqrt(-2 * std::log(1 - static_cast<double>(random.unit())));
        cost = std::exp(radius * std::cos(2 * std::numbers::pi * random.unit()));
    }
    return costs;
}

bool each_once(const Simulation& simulation) {
    return simulation.renders == std::vector(simulation.renders.size(), 1);
}

TEST_CASE("1,024 ranks are at least 95% busy over 500,000 assets of log-normal cost" *
          doctest::test_suite("slow")) {
    Simulation simulation(log_normal_costs(500'000), {4}, 1024);
    simulation.run();
    MESSAGE("busy: ", simulation.busy_share());
    CHECK(simulation.busy_share() >= 0.95);
    CHECK(each_once(simulation));
    CHECK(simulation.loads < 500'000 + 2 * 1024);
}

// With one frame per asset, a costly asset that happens to come late leaves the other ranks idle
// under any dispatcher. So this test compares with greedy list scheduling, not with full
// utilization.
TEST_CASE("with one frame per asset, dispatch finishes within 1% of greedy list scheduling" *
          doctest::test_suite("slow")) {
    const std::vector<double> costs = log_normal_costs(500'000);
    std::priority_queue<double, std::vector<double>, std::greater<>> free_at(
        {}, std::vector(1024, 0.0));
    double ideal = 0;
    for (const double cost : costs) {
        const double end = free_at.top() + cost;
        free_at.pop();
        free_at.push(end);
        ideal = std::max(ideal, end);
    }
    Simulation simulation(costs, {1}, 1024);
    simulation.run();
    MESSAGE("busy: ", simulation.busy_share());
    CHECK(simulation.seconds() < 1.01 * ideal);
}

TEST_CASE("the dispatcher splits an asset only to use idle ranks, and never splits a tar") {
    Simulation even(std::vector(64, 2.0), {24}, 8);
    even.run();
    CHECK(even.loads == 64);

    std::vector costs(20, 1.0);
    costs[17] = 100;
    for (const std::vector<double>& each : {costs, {100.0}, {100.0, 1.0, 1.0}}) {
        Simulation split(each, {240}, 8);
        split.run();
        CHECK(each_once(split));
        CHECK(split.busy_share() > 0.85);
    }
    Simulation tars(costs, {240, false}, 8);
    tars.run();
    CHECK(tars.loads == 20);
    CHECK(tars.seconds() < 104);
}

TEST_CASE("a work queue does not offer to split an asset that has not loaded yet") {
    WorkQueue work_queue({8}, 1);
    work_queue.apply({.granted = FrameSet::range(8, 16)});
    CHECK(work_queue.report(1)->spare == 0);
    work_queue.start(work_queue.next().value());
    CHECK(work_queue.report(2)->spare == 4);
}

TEST_CASE("quick frames are granted and reported in batches") {
    Simulation simulation(std::vector(100'000, 0.002), {1}, 4);
    simulation.run();
    CHECK(each_once(simulation));
    CHECK(simulation.busy_share() > 0.95);
    CHECK(simulation.reports < 2000);
}

TEST_CASE("a silent rank's frames go to other ranks, and the rank gets work again if it returns") {
    for (uint32_t seed = 1; seed <= 40; ++seed) {
        Random random(seed);
        const bool returns = seed % 2 == 0;
        Simulation simulation(log_normal_costs(300, seed), {1 + random.bits() % 5, seed % 3 > 0}, 3,
                              5);
        const double from = random.between(0, 20);
        simulation.silence(2, from, returns ? from + random.between(1, 20) : 1e9);
        simulation.run();
        CHECK(std::count(simulation.renders.begin(), simulation.renders.end(), 0) == 0);
        CHECK(std::count(simulation.renders.begin(), simulation.renders.end(), 1) >
              std::ssize(simulation.renders) * 9 / 10);
        CHECK(simulation.busy_share() > (returns ? 0.75 : 0.6));
    }
}

}  // namespace
}  // namespace raymill::test
