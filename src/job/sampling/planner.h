// The pure function from a frame's id to all that defines the frame.
#pragma once

#include "job/job.h"

namespace raymill {

struct FrameDescription {
    std::uint64_t id = 0;
    std::uint64_t variant = 0;
    std::uint64_t draw = 0;
    std::uint64_t view = 0;  // counted across all view sets
    std::string view_set;
    std::string split;
    std::string parameters;  // their values, as a JSON object
    std::uint64_t noise_key = 0;
    std::optional<CameraDescription> camera;  // for the caller to add, since it may need the assets
};

class FrameValues;

// Stands at one frame at a time. Any order works; neighbours are quicker, as they share values.
class Planner {
  public:
    explicit Planner(const Job& job);
    Planner(const Planner&) = delete;
    Planner& operator=(const Planner&) = delete;
    ~Planner();

    FrameDescription go_to(std::uint64_t id);

    // Whether the frame's scene, but for its camera, differs from that of the frame before.
    bool has_new_scene() const { return has_new_scene_; }

    // Both throw an InputError if the frame's values make no sense together. Without a `radius`,
    // views that fit their subject take it to be a unit sphere.
    SceneDescription scene() const;
    CameraDescription camera(const SubjectRadius& radius = {}) const;

    // JSON of a job that renders just this frame, to the same bytes, from any folder.
    std::string lone_job(const FrameDescription& frame) const;

  private:
    const Job& job_;
    std::unique_ptr<FrameValues> frame_;
    std::optional<std::string> scene_values_;
    bool has_new_scene_ = true;
};

}  // namespace raymill
