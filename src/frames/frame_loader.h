#pragma once

#include "frames/clip_loader.h"

namespace raymill {

// Turns a frame's id into its scene and camera, in two steps. For rendering, each step may run on a
// thread of its own, so that the files of coming frames load, and their objects are placed, while
// earlier frames are built.
class FrameLoader {
  public:
    using Purpose = LoadPurpose;

    // See SceneRequester for `transient_files_recur`, and ScenePlacer for `stop`.
    FrameLoader(const Job& job, AssetCache& cache, Purpose purpose,
                bool transient_files_recur = false, const std::atomic<bool>* stop = nullptr)
        : job_(job),
          purpose_(purpose),
          planner_(job),
          requester_(cache, transient_files_recur),
          placer_(cache, stop),
          sync_(cache, job.scene, {}, stop) {
        if (job.time)
            clips_.emplace(job, purpose,
                           ClipLoader::Tools{planner_, requester_, placer_, sync_, measurer_});
    }

    // Plans the frame, and starts to load its files and to place its objects.
    PrefetchedFrame prefetch(std::uint64_t id);

    // Waits for the files. A bad asset or value gives a task with an error, and does not throw.
    FrameTask load(PrefetchedFrame prefetched);
    FrameTask load(std::uint64_t id) { return load(prefetch(id)); }

    // These three answer for the scene that was last loaded.
    std::shared_ptr<const SceneSnapshot> seen_from(const CameraDescription& camera) {
        return sync_.seen_from(camera);
    }
    const SceneMeasure& measure() const { return measure_; }
    RecordedMotion record_motion() { return clips_ ? clips_->record_motion() : RecordedMotion{}; }

  private:
    LoadedScene load_scene(const RequestedScene& requested, const ScenePlacer::Future& arrangement);
    MeasuredScene measured_scene();
    void switch_scene(const PrefetchedFrame& prefetched);

    const Job& job_;
    Purpose purpose_;

    // The first step uses these.
    Planner planner_;
    SceneRequester requester_;
    std::uint64_t file_entry_ = 0;  // of the last frame, on the job's axis of files
    ScenePlacer placer_;
    std::weak_ptr<const RequestedScene> placed_scene_;
    ScenePlacer::Future arrangement_;  // of that scene

    // The second step uses these.
    SceneSync sync_;
    std::shared_ptr<const SceneDescription> description_;
    LoadedScene scene_;
    std::string scene_error_;
    MeasuredScene measured_;  // A plan loads this only if it is asked for.
    SceneMeasurer measurer_;
    SceneMeasure measure_ = measurer_.of([this] { return measured_scene(); });

    std::optional<ClipLoader>
        clips_;  // In a job with `time`, it does both steps with the tools above.
};

}  // namespace raymill
