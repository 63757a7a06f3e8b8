#pragma once

#include <cstdint>
#include <optional>

#include "model/shutter.h"

namespace raymill {

// A job's `time`. docs/video.md explains each field.
struct ClipSettings {
    std::uint64_t steps = 1;
    double fps = 1;
    double shutter = 0;
    std::optional<std::uint64_t> only_step;

    // Flow also asks for the steps just before and just after the clip.
    double seconds_of(std::int64_t step) const { return static_cast<double>(step) / fps; }
    Exposure exposure_of(std::int64_t step) const { return {seconds_of(step), shutter / fps}; }

    // Returns the last time at which any frame looks at the scene.
    double end_seconds() const { return exposure_of(static_cast<std::int64_t>(steps)).at(1); }
};

}  // namespace raymill
