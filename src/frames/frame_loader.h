#pragma once

#include "frames/scene_sync.h"

namespace raymill {

struct PrefetchedFrame {
    PlannedFrame planned;
    std::shared_ptr<const RequestedScene> requested;  // null if no file is wanted
};

struct FrameTask {
    FrameDescription frame;
    LoadedScene scene;
    std::string error;  // why the frame cannot be rendered, if it cannot
    bool is_new_scene = false;
};

// Returns the sorted ids of the named objects. If no names are given, the subject is the objects
// from files or arrays, or all objects if there are none of those.
std::vector<std::uint32_t> subject_ids(const SceneDescription& scene,
                                       const std::vector<std::string>& names);

// Turns a frame's id into its scene and camera, in two steps. For rendering, each step may run on a
// thread of its own, so that the files of coming frames load while earlier frames are built.
class FrameLoader {
  public:
    // For a plan, assets are opened only if a camera must fit them, and a scene's record lists just
    // its objects.
    enum class Purpose { render, plan };

    // See SceneRequester for `transient_files_recur`.
    FrameLoader(const Job& job, AssetCache& cache, Purpose purpose,
                bool transient_files_recur = false)
        : job_(job),
          purpose_(purpose),
          planner_(job),
          requester_(cache, transient_files_recur),
          sync_(cache, job.scene) {}

    // Plans the frame, and starts to load its files.
    PrefetchedFrame prefetch(std::uint64_t id);

    // Waits for the files. A bad asset or value gives a task with an error, and does not throw.
    FrameTask load(PrefetchedFrame prefetched);
    FrameTask load(std::uint64_t id) { return load(prefetch(id)); }

    // This is the SubjectRadius of the scene that was last loaded.
    double radius_about(Double3 center, const std::vector<std::string>& objects);

  private:
    struct Fit {
        std::weak_ptr<const GeometryTable> geometry;
        Double3 center;
        std::vector<std::uint32_t> ids;
        double radius = 1;
    };

    LoadedScene load_scene(const RequestedScene& requested);
    void switch_scene(const PrefetchedFrame& prefetched);

    const Job& job_;
    Purpose purpose_;

    // The first step uses these.
    Planner planner_;
    SceneRequester requester_;
    std::uint64_t file_entry_ = 0;  // of the last frame, on the job's axis of files

    // The second step uses these.
    SceneSync sync_;
    std::shared_ptr<const SceneDescription> description_;
    LoadedScene scene_;
    std::string scene_error_;
    Fit last_fit_;
};

}  // namespace raymill
