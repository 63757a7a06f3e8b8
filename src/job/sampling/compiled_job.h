// The part of a job that only this room needs: what frames are worked out from.
#pragma once

#include "job/format/read_scene.h"
#include "job/sampling/parameter.h"
#include "job/sampling/view_sampler.h"

namespace raymill {

// It must stay where it is, since the samplers point into it.
// NOLINTNEXTLINE(bugprone-exception-escape): Json's default constructor cannot throw
struct CompiledJob {
    JobDocument document;
    Json checked;
    std::vector<Parameter> parameters;
    std::vector<ViewSampler> samplers;  // for each view set
    CategoryIds category_ids;
    std::optional<std::uint64_t> noise_key;

    JobNode root() const { return {checked, {}, document.sources}; }
};

// Where a frame stands in its job, and the value that each parameter has there.
class FrameValues {
  public:
    explicit FrameValues(const Job& job) : job_(job) {}

    // Draws only the values that differ from the last frame's.
    void go_to(std::uint64_t id);

    SceneDescription scene() const;
    CameraDescription camera(const SubjectRadius& radius) const;

    std::size_t view_set = 0;
    FrameKeys keys;
    std::vector<Json> values;

  private:
    const Job& job_;
    std::vector<std::optional<std::uint64_t>> origins_;  // of each value: its key, or its index
};

}  // namespace raymill
