#pragma once

#include "dataset/write/record.h"
#include "scene/flat_scene.h"

namespace raymill {

struct LoadedScene {
    std::shared_ptr<const FlatScene> flat;
    SceneRecord record;
};

struct FrameTask {
    FrameDescription frame;
    std::shared_ptr<const LoadedScene> scene;
    std::string error;  // why the frame cannot be rendered, if it cannot
    bool is_new_scene = false;
};

// From a frame's id to its scene and camera. Consecutive frames share the scene when they can.
class FrameLoader {
  public:
    // For a plan, assets are opened only if a camera must fit them, and a scene's record lists just
    // its objects.
    enum class Purpose { render, plan };

    FrameLoader(const Job& job, AssetCache& cache, Purpose purpose)
        : planner_(job), cache_(cache), purpose_(purpose) {}

    // A bad asset or value gives a task with an error, and does not throw.
    FrameTask load(std::uint64_t id);

    // Of the frame that was last loaded.
    std::string lone_job(const FrameDescription& frame) const { return planner_.lone_job(frame); }

  private:
    struct Fit {
        Double3 center;
        std::vector<std::string> objects;
        double radius;
    };

    void load_scene();
    std::shared_ptr<const FlatScene> flatten(const SceneDescription& description);
    double radius_about(Double3 center, const std::vector<std::string>& objects);

    Planner planner_;
    AssetCache& cache_;
    Purpose purpose_;
    std::shared_ptr<LoadedScene> scene_;
    std::string scene_error_;
    std::optional<Fit> last_fit_;
};

}  // namespace raymill
