#pragma once

#include <atomic>
#include <mutex>

#include "cluster/frame_set.h"
#include "dataset/record.h"
#include "scene/flat_scene.h"

namespace raymill {

// The scene of one variant, or why there is none.
struct LoadedScene {
    std::shared_ptr<const FlatScene> flat;
    SceneRecord record;
    std::string error;
};

struct FrameTask {
    FrameDescription frame;
    std::shared_ptr<const LoadedScene> scene;
    bool is_new_scene = false;
};

// One rank's share of the frames, in order, each with its scene.
class FrameSource {
  public:
    // `common` is the scene without the object whose file varies, if any does.
    FrameSource(const Job& job, AssetCache& cache, std::shared_ptr<const FlatScene> common,
                const FrameSet& frames, int rank, int ranks);

    // May load an asset. One that is bad gives a scene with an error, and does not throw.
    std::optional<FrameTask> next();

  private:
    bool is_mine(std::uint64_t index) const;
    double radius_about(Double3 center);
    LoadedScene load(const std::string& file);

    const Job& job_;
    AssetCache& cache_;
    std::shared_ptr<const FlatScene> common_;
    const FrameSet& frames_;
    std::uint64_t rank_, ranks_;
    std::uint64_t index_ = 0;
    std::shared_ptr<const LoadedScene> scene_;
    std::string scene_file_;
    std::optional<std::pair<Double3, double>>
        radius_;  // of that scene, about the last point asked for
};

}  // namespace raymill
