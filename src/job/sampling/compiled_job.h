// The part of a job from which frames are worked out.
#pragma once

#include <set>

#include "job/format/read_scene.h"
#include "job/sampling/parameter.h"
#include "job/sampling/view_sampler.h"

namespace raymill {

// A CompiledJob must not move, since its view samplers point into it.
// NOLINTNEXTLINE(bugprone-exception-escape): Json's default constructor cannot throw
struct CompiledJob {
    JobDocument document;  // Both of these have the members of each group in its place.
    Json checked;
    ObjectGroups groups;
    std::vector<Parameter> parameters;  // sorted by path, so a value comes before its parts
    std::vector<ViewSampler> samplers;  // for each view set
    CategoryIds category_ids;
    std::optional<std::uint64_t> noise_key;
    bool may_place = false;        // Some object of some frame has `place`.
    bool has_step_values = false;  // Some value is drawn anew for each step of a clip.

    JobNode root() const { return {checked, {}, document.sources}; }
};

// All that one frame's camera depends on, apart from what it measures in the scene.
struct CameraValues {
    std::size_t view_set = 0;
    FrameKeys keys;
    std::vector<std::pair<const Parameter*, ParameterValue>> parameters;

    CameraDescription camera(const Job& job, const SceneMeasure& measure) const;
    CameraPath path(const Job& job, const SceneMeasure& at_start) const;

  private:
    JobDocument scene_with_camera(const CompiledJob& compiled) const;
};

// Returns the split that the job's `splits` give a variant. Adding variants moves no other.
const std::string& split_of_variant(const Job& job, std::uint64_t variant);

// Where a frame stands in its job, and the value that each parameter has there.
class FrameValues {
  public:
    explicit FrameValues(const Job& job) : job_(job) {}

    // Draws only the values that differ from the last frame's.
    void go_to(std::uint64_t id) { go_to(id, job_.step_of(id)); }

    // Goes to another step of the frame's clip, which may be just outside it.
    void go_to(std::uint64_t id, std::int64_t step);

    CameraValues camera_values() const;

    // Returns the objects that are beyond their group's count in this frame.
    std::set<std::string> uncounted_objects() const;

    // Returns the scene as it was written, with the frame's values in it. See scene_part.
    JobDocument scene() const;

    std::uint64_t variant = 0;
    std::size_t view_set = 0;
    FrameKeys keys;
    std::vector<ParameterValue> values;  // for each parameter

  private:
    const Job& job_;
    std::vector<std::optional<std::uint64_t>> origins_;  // the key or index behind each value
};

}  // namespace raymill
