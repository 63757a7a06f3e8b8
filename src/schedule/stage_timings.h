#pragma once

#include <cstdint>
#include <string>

namespace raymill {

// The seconds that a group of devices spent in each stage, summed over the devices.
struct StageTimings {
    std::uint64_t devices = 0;
    std::uint64_t gpus = 0;
    std::uint64_t rays = 0;
    double rendering = 0;
    double awaiting_loads = 0;
    double awaiting_encoders = 0;
    double awaiting_disk = 0;

    void add(const StageTimings& other);

    // Names the bottleneck, and gives the mean times per device. `seconds` is the length of the
    // run, including start-up. Any part of it that no stage accounts for is time in which a device
    // was idle.
    std::string summary(double starting_seconds, double seconds) const;
};

}  // namespace raymill
