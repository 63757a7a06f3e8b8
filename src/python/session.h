#pragma once

#include <set>

#include "python/frame_batch.h"
#include "python/geometry_backward.h"
#include "python/scene_values.h"

namespace raymill {

struct SessionOptions {
    std::string job;  // a path, or JSON
    bool is_json = false;
    std::vector<std::string> overrides;
    std::string loader;  // the path of raymill-loader
    int ordinal = kHost;
    std::uint64_t gpu_bytes = 0;  // 0 for no cap
};

// The views of one call.
struct CallViews {
    std::vector<CallerValues> scenes;  // one for all views, or one for each
    CallerValues cameras;
    std::uint64_t seed = 0;
};

// The cudaStream_t that a call is ordered in. Without one, the call waits for the device.
using CallerStream = std::optional<std::uintptr_t>;

// A job that is open on one device. Like a Renderer, it must be made, used and destroyed on one
// thread. Every function throws Interrupted soon after `stop` becomes true, and the session can be
// used again after that, as after an InputError.
class Session {
  public:
    Session(const SessionOptions& options, const std::atomic<bool>& stop);
    Session(const Session&) = delete;
    Session& operator=(const Session&) = delete;
    ~Session();

    // Returns what Python needs to know of the job.
    Json description() const;

    // See render_frames.
    std::vector<JsonTokens> frames(const std::vector<std::uint64_t>& ids,
                                   const CallerArrays& images, CallerStream stream,
                                   bool keep_going);

    void render(const CallViews& views, const CallerArrays& images, CallerStream stream);

    // `gradients` has the arrays to fill for each scene, and `of_cameras` those for the cameras'
    // keys.
    void backward(const CallViews& views, const CallerArrays& adjoints,
                  const std::vector<CallerArrays>& gradients, const CallerArrays& of_cameras,
                  CallerStream stream);

    // Returns the variants that the job's `splits` give this split, in order.
    std::vector<std::uint32_t> variants_of_split(const std::string& split) const;

    SceneValue value(const std::string& key);

    std::map<std::string, std::uint64_t> statistics() const;

    // Returns the warnings that have not been returned before.
    std::vector<std::string> take_warnings() { return std::exchange(new_warnings_, {}); }

  private:
    struct Loaders;

    // A loaded scene, and the views that show it.
    struct Shown {
        OverlaidScene overlaid;
        LoadedScene loaded;
        std::vector<FrameView> views;
        decltype(GeometryBackward::Scene::camera) camera;
    };

    template <class Work>
    auto call(CallerStream stream, const Work& work);

    Shown show(const CallViews& views, const GivenCameras& cameras, std::size_t scene,
               bool for_gradients);
    // Calls `use` with the snapshot and its views, or once for each view if lights ride on them.
    void for_each_snapshot(const Shown& shown,
                           const std::function<void(const Renderer::SharedSnapshot&,
                                                    const std::vector<FrameView>&)>& use);
    void backward_of_scene(const Shown& shown, const GivenCameras& cameras,
                           const std::vector<ImageLayers::AdjointGroup>& groups,
                           GradientRequest request, const CallerArrays& gradients,
                           HostGradients& of_cameras);
    void send(const HostGradients& sums, const CallerArrays& gradients);
    void load_first_scene();
    void warn(const std::string& message);

    const std::atomic<bool>& stop_;
    Job job_;
    ImageLayers layers_;
    std::unique_ptr<Renderer> renderer_;  // What follows may hold its memory.
    AssetCache cache_;
    ArrayStore arrays_;
    MeshStore meshes_;
    SceneOverlay overlay_;
    GeometryBackward geometry_backward_{*renderer_, overlay_, meshes_};
    Planner planner_;
    RecurringScenes recurring_;
    std::unique_ptr<Loaders> loaders_;
    MeasuredScene first_scene_;  // empty if frame 0 cannot be loaded as it is
    SceneMeasurer measurer_, first_measurer_;
    SceneMeasure first_measure_ = first_measurer_.of([this] { return first_scene_; });
    std::optional<CameraDescription> first_camera_;
    std::set<std::string> warned_;
    std::vector<std::string> new_warnings_;
};

}  // namespace raymill
