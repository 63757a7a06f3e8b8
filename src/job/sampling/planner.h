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
    std::optional<std::int64_t> step;         // empty unless the job has `time`
    double seconds = 0;
    std::uint64_t clip_key = 0;  // seeds what all the steps of a clip share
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

    // In a clip, this takes the place of `camera`. It is given the scene as it is at time 0.
    std::function<CameraPath(const SceneMeasure& at_start)> camera_path;
};

// Frames can be planned in any order. Neighbours are quicker, because they share values.
class Planner {
  public:
    explicit Planner(const Job& job);
    Planner(const Planner&) = delete;
    Planner& operator=(const Planner&) = delete;
    ~Planner();

    PlannedFrame plan(std::uint64_t id) { return plan(id, job_.step_of(id)); }

    // Plans another step of the frame's clip, which may be just outside it.
    PlannedFrame plan(std::uint64_t id, std::int64_t step);

    // Plans all but the scene, which is quicker.
    PlannedFrame plan_view(std::uint64_t id) { return plan_view(id, job_.step_of(id)); }

    // Frames have the same scene if this is equal after each was planned.
    std::string scene_key() const;

  private:
    struct State;

    PlannedFrame plan_view(std::uint64_t id, std::int64_t step);

    const Job& job_;
    std::unique_ptr<State> state_;
};

}  // namespace raymill
