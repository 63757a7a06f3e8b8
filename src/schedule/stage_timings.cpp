#include "schedule/stage_timings.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace raymill {
namespace {

// A stage that kept the devices waiting for less than this share of their time is not a bottleneck.
constexpr double kNotableShare = 0.15;

}  // namespace

void StageTimings::add(const StageTimings& other) {
    devices += other.devices;
    gpus += other.gpus;
    rays += other.rays;
    rendering += other.rendering;
    awaiting_loads += other.awaiting_loads;
    awaiting_encoders += other.awaiting_encoders;
    awaiting_disk += other.awaiting_disk;
}

std::string StageTimings::summary(double starting_seconds, double seconds) const {
    const auto mean = [this](double sum) { return sum / static_cast<double>(devices); };
    const double running = seconds - starting_seconds;
    const double idle = std::max(
        running - mean(rendering + awaiting_loads + awaiting_encoders + awaiting_disk), 0.0);
    const std::array<std::pair<double, const char*>, 5> causes = {
        {{kNotableShare * running, gpus > 0 ? "the GPU" : "tracing on the CPU"},
         {mean(awaiting_loads), "loading"},
         {mean(awaiting_encoders), "encoding"},
         {mean(awaiting_disk), "the disk"},
         {devices > 1 ? idle : 0, "too few frames for the number of ranks"}}};
    const auto longest =
        std::max_element(causes.begin(), causes.end(),
                         [](const auto& a, const auto& b) { return a.first < b.first; });
    const double millions = static_cast<double>(rays) / 1e6;
    return fmt::format(
        "bottleneck: {}. Spent {:.2f} s starting and {:.2f} s rendering, and waited {:.2f} s for "
        "loading, {:.2f} s for encoding and {:.2f} s for the disk{}. Traced {:.{}f} million rays",
        starting_seconds > running ? "start-up" : longest->second, starting_seconds,
        mean(rendering), mean(awaiting_loads), mean(awaiting_encoders), mean(awaiting_disk),
        devices > 1 ? fmt::format(", with {:.2f} s idle (means of {} devices)", idle, devices) : "",
        millions, millions < 100 ? 3 : 0);
}

}  // namespace raymill
