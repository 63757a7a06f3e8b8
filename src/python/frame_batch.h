#pragma once

#include "frames/frame_loader.h"
#include "python/image_layers.h"
#include "python/json_tokens.h"
#include "python/recent.h"

namespace raymill {

// Keeps the scenes that come back in call after call, as those of a short `choice` do, so that they
// are not built and uploaded for each.
class RecurringScenes {
  public:
    void start_call() { seen_.start_call(); }

    // `key` is Planner::scene_key(). The result is null unless the scene is kept.
    const LoadedScene* find(const std::string& key);

    // Returns true if the scene is kept from now on, because a recent call had it too.
    bool note(const std::string& key, const LoadedScene& scene);

  private:
    struct Seen {
        bool was_loaded = false;
        LoadedScene kept;
    };

    Seen& entry(const std::string& key) {
        return seen_.get(key, [] { return Seen{}; });
    }

    Recent<std::string, Seen> seen_;
};

struct FrameBatchContext {
    const Job& job;
    const ImageLayers& layers;
    Planner& planner;
    FrameLoader& loader;
    RecurringScenes& recurring;
    Renderer& renderer;
    const std::atomic<bool>& stop;
    std::function<void(const std::string&)> warn;
};

// Renders a job's frames into `images`, and returns their manifest records. Frames that have the
// same scene share waves, wherever they are in `ids`. A frame that fails throws an InputError,
// unless `keep_going` is set.
std::vector<JsonTokens> render_frames(const FrameBatchContext& context,
                                      const std::vector<std::uint64_t>& ids, CallerArrays images,
                                      bool keep_going);

}  // namespace raymill
