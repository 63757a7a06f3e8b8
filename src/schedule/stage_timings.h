#pragma once

#include <cstdint>
#include <string>

namespace raymill {

// Where the time of some devices went, in seconds, summed over them.
struct StageTimings {
    std::uint64_t devices = 0;
    std::uint64_t gpus = 0;
    std::uint64_t rays = 0;
    double rendering = 0;
    double awaiting_loads = 0;
    double awaiting_encoders = 0;
    double awaiting_disk = 0;

    void add(const StageTimings& other);

    // Names what was the limit, and gives the mean device's times. What is left of the run's
    // `seconds`, start-up included, is time in which a device had no work.
    std::string summary(double starting_seconds, double seconds) const;
};

}  // namespace raymill
