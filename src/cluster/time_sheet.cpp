#include "cluster/time_sheet.h"

#include <fmt/core.h>

#include <algorithm>

namespace raymill {
namespace {

// A stage that kept the devices waiting for less than this share of their time is no limit.
constexpr double kNotableShare = 0.15;

}  // namespace

void TimeSheet::add(const TimeSheet& other) {
    devices += other.devices;
    gpus += other.gpus;
    rays += other.rays;
    rendering += other.rendering;
    awaiting_loads += other.awaiting_loads;
    awaiting_encoders += other.awaiting_encoders;
    awaiting_disk += other.awaiting_disk;
}

std::string TimeSheet::summary(double starting_seconds) const {
    const double longest = std::max({awaiting_loads, awaiting_encoders, awaiting_disk});
    const double total = rendering + awaiting_loads + awaiting_encoders + awaiting_disk;
    const auto mean = [this](double seconds) { return seconds / static_cast<double>(devices); };
    const char* limit = gpus > 0 ? "the GPU" : "tracing on the CPU";
    if (longest > kNotableShare * total)
        limit = longest == awaiting_loads ? "loading"
                                          : (longest == awaiting_disk ? "the disk" : "encoding");
    if (starting_seconds > mean(total)) limit = "start-up";
    const double millions = static_cast<double>(rays) / 1e6;
    return fmt::format(
        "{} was the limit: {:.2f} s starting, {:.2f} s rendering, and waits of {:.2f} s for "
        "loading, "
        "{:.2f} s for encoding and {:.2f} s for the disk. Traced {:.{}f} million rays",
        limit, starting_seconds, mean(rendering), mean(awaiting_loads), mean(awaiting_encoders),
        mean(awaiting_disk), millions, millions < 100 ? 3 : 0);
}

}  // namespace raymill
