#pragma once

#include <set>

#include "frames/frame_loader.h"
#include "python/image_layers.h"

namespace raymill {

struct FrameBatchContext {
    const Job& job;
    const ImageLayers& layers;
    Planner& planner;
    FrameLoader& loader;
    Renderer& renderer;
    const std::atomic<bool>& stop;
    std::function<void(const std::string&)> warn;
};

// Renders a job's frames into `images`, and returns their manifest records as a JSON list. Frames
// that have the same scene share waves, wherever they are in `ids`. A frame that fails throws an
// InputError, unless `keep_going` is set.
std::string render_frames(const FrameBatchContext& context, const std::vector<std::uint64_t>& ids,
                          CallerArrays images, bool keep_going);

}  // namespace raymill
