// The part of a job from which frames are worked out.
#pragma once

#include "job/format/read_scene.h"
#include "job/sampling/parameter.h"
#include "job/sampling/view_sampler.h"

namespace raymill {

// A CompiledJob must not move, since its view samplers point into it.
// NOLINTNEXTLINE(bugprone-exception-escape): Json's default constructor cannot throw
struct CompiledJob {
    JobDocument document;
    Json checked;
    std::vector<Parameter> parameters;  // sorted by path, so a value comes before its parts
    std::vector<ViewSampler> samplers;  // for each view set
    CategoryIds category_ids;
    std::optional<std::uint64_t> noise_key;

    JobNode root() const { return {checked, {}, document.sources}; }
};

// All that one frame's camera depends on, apart from the size of its subject.
struct CameraValues {
    std::size_t view_set = 0;
    FrameKeys keys;
    std::vector<std::pair<const Parameter*, ParameterValue>> parameters;

    CameraDescription camera(const Job& job, const SubjectRadius& radius) const;
};

// Where a frame stands in its job, and the value that each parameter has there.
class FrameValues {
  public:
    explicit FrameValues(const Job& job) : job_(job) {}

    // Draws only the values that differ from the last frame's.
    void go_to(std::uint64_t id);

    CameraValues camera_values() const;

    // Returns the scene as it was written, with the frame's values in it. See scene_part.
    JobDocument scene() const;

    std::size_t view_set = 0;
    FrameKeys keys;
    std::vector<ParameterValue> values;  // for each parameter

  private:
    const Job& job_;
    std::vector<std::optional<std::uint64_t>> origins_;  // the key or index behind each value
};

}  // namespace raymill
