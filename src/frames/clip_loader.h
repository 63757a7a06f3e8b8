#pragma once

#include "frames/frame_task.h"
#include "frames/scene_measure.h"
#include "frames/track_points.h"
#include "job/sampling/lone_job.h"

namespace raymill {

// One step of a clip, as far as it can be known without waiting for a file.
struct PlannedStep {
    PlannedFrame planned;
    std::shared_ptr<const RequestedScene> requested;  // null for a plan, or if it has no scene
};

using SharedStep = std::shared_ptr<const PlannedStep>;

// What all the frames of a clip share.
struct PlannedClip {
    std::uint64_t index = 0;
    SharedStep start;
    ScenePlacer::Future arrangement;  // It is that of `start`.
    std::vector<SharedStep> queries;  // in which the tracked points are chosen
};

// The steps that one frame looks at. A neighbour is null if no pass needs it.
struct ClipSteps {
    std::shared_ptr<const PlannedClip> clip;
    SharedStep own, next, previous;
};

// Does a FrameLoader's two steps for a job with `time`. A frame looks at its neighbours for flow,
// and at a few steps of its clip for tracks. Those are kept for the next frame, which changes no
// result.
class ClipLoader {
  public:
    // The first step uses the first three, and the second step the last two.
    struct Tools {
        Planner& planner;
        SceneRequester& requester;
        ScenePlacer& placer;
        SceneSync& sync;
        SceneMeasurer& measurer;
    };

    ClipLoader(const Job& job, LoadPurpose purpose, const Tools& tools)
        : job_(job), time_(job.time.value()), purpose_(purpose), tools_(tools) {}

    PrefetchedFrame prefetch(std::uint64_t id);
    FrameTask load(PrefetchedFrame prefetched);

    // These two answer for the frame that was last loaded. They throw an InputError.
    MeasuredScene measured_scene() { return MeasuredScene::of(scene_of(*steps_->own)); }
    RecordedMotion record_motion();

  private:
    struct KeptScene {
        std::shared_ptr<const SceneDescription> own, start;
        LoadedScene scene;
        std::string error;
    };

    SharedStep plan_step(std::uint64_t id, std::int64_t step);
    std::shared_ptr<const PlannedClip> plan_clip(std::uint64_t id);

    void go_to(std::shared_ptr<const ClipSteps> steps);
    LoadedScene sync_to(const PlannedStep& step);
    LoadedScene scene_of(const PlannedStep& step);
    SceneMeasure measure_of(const PlannedStep& step, std::optional<double> seconds = std::nullopt);
    CameraDescription camera_of(const PlannedStep& step, double seconds);
    FrameMotion::Step neighbour(const SharedStep& step);
    std::vector<CameraDescription> shutter_cameras();
    std::shared_ptr<const FrameMotion> motion_of(const LoadedScene& own);

    const Job& job_;
    ClipSettings time_;
    LoadPurpose purpose_;
    Tools tools_;

    // The first step uses these.
    std::shared_ptr<const PlannedClip> clip_;
    std::map<std::int64_t, SharedStep> planned_;  // the steps around the last frame

    // The second step uses these.
    std::shared_ptr<const ClipSteps> steps_;
    std::deque<KeptScene> scenes_;
    std::map<std::int64_t, CameraPath> camera_paths_;  // by step, or just one for all
    std::vector<TrackPoint> tracks_;
    std::optional<std::map<double, CameraDescription>> recorded_cameras_;
};

}  // namespace raymill
