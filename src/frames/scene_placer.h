#pragma once

#include <future>

#include "base/queue.h"
#include "frames/scene_requester.h"
#include "physics/placement.h"

namespace raymill {

// Returns true if the object is left out because its file has no triangle with an area. Any other
// fault of the file fails the frame, which can then be retried. This waits for the file.
bool is_left_out_as_empty(const RequestedObject& object);

// Finds the places of a scene's objects that have `place`, and the paths of the dynamic ones. A
// scene that differs from a recent one only in how it looks gets that one's result.
class ScenePlacer {
  public:
    using Future = std::shared_future<Arrangement>;
    using MeshOf = std::function<std::shared_ptr<const PreparedAsset>(const RequestedObject&)>;

    // Soon after `stop` becomes true, the work throws Interrupted.
    ScenePlacer(AssetCache& cache, const std::atomic<bool>* stop) : cache_(cache), stop_(stop) {}
    ScenePlacer(const ScenePlacer&) = delete;
    ScenePlacer& operator=(const ScenePlacer&) = delete;
    ~ScenePlacer();

    static unsigned thread_count();
    static bool has_work(const SceneDescription& scene) {
        return has_place_rules(scene) || has_dynamics(scene);
    }

    // Returns at once. One of the placer's threads waits for the meshes, and does the work. The
    // future throws an InputError for a file or a rule that cannot be used.
    Future start(std::shared_ptr<const RequestedScene> scene);

    // Does the work on this thread.
    Arrangement place(const RequestedScene& scene, const MeshOf& mesh_of);

  private:
    struct Recent {
        std::string key;  // all that the result depends on, with the addresses of the assets
        std::vector<std::weak_ptr<const PreparedAsset>> assets;
        std::vector<std::shared_ptr<const ObjectCurves>> curves;  // The key has their addresses.
        Future result;
    };

    std::shared_ptr<const PreparedAsset> file_or_shape(const RequestedObject& object);
    void work();

    AssetCache& cache_;
    const std::atomic<bool>* stop_;
    std::atomic<bool> is_closing_ = false;
    ShapeCache shapes_;
    std::mutex mutex_;  // for recent_
    std::deque<Recent> recent_;
    Queue<std::packaged_task<Arrangement()>> tasks_;
    std::vector<std::jthread> threads_;  // They start with the first task.
};

}  // namespace raymill
