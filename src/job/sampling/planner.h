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
    std::optional<CameraDescription> camera;  // the caller adds it, since it may need the assets
    std::string rig_camera;                   // empty without a rig
    std::uint64_t rig_view = 0;               // the index of the drawn view within its set
};

struct PlannedFrame {
    FrameDescription frame;

    // Frames that follow each other with the same scene share this pointer. It is null if the
    // frame's values make no sense together, and `error` then says why.
    std::shared_ptr<const SceneDescription> scene;
    std::string error;

    // Throws an InputError. Given empty functions, views that fit their subject take it to be a
    // unit sphere. Any thread may call this while the job lives.
    std::function<CameraDescription(const SceneMeasure&)> camera;
};

// Frames can be planned in any order. Neighbours are quicker, because they share values.
class Planner {
  public:
    explicit Planner(const Job& job);
    Planner(const Planner&) = delete;
    Planner& operator=(const Planner&) = delete;
    ~Planner();

    PlannedFrame plan(std::uint64_t id);

    // Plans all but the scene, which is quicker.
    PlannedFrame plan_view(std::uint64_t id);

    // Frames have the same scene if this is equal after each was planned.
    std::string scene_key() const;

  private:
    struct State;

    const Job& job_;
    std::unique_ptr<State> state_;
};

// Returns the JSON of a job that renders just this frame, to the same bytes, from any folder. The
// frame must have its camera. Objects with `place`, and lights that look at objects, are written as
// they stand in the scene that `measure` answers for.
std::string lone_job(const Job& job, const FrameDescription& frame, const SceneMeasure& measure);

}  // namespace raymill
