#pragma once

#include <span>

#include "image/pass_image.h"
#include "kernels/integrator/scene_view.h"

namespace raymill {

// The planes of one shot in host memory, and what it takes to fill them.
struct RenderBuffers {
    RenderBuffers(const RenderParams& params, std::span<const PassFormat> kinds) {
        buffers.display = params.display;
        for (const PassFormat& kind : kinds) {
            images.emplace_back(params.width, params.height, kind.channels, kind.type);
            buffers.each[buffers.count++] = {kind, images.back().bytes.data()};
            has_color = has_color || info_of(kind.pass).stage == PassStage::paths;
            has_features = has_features || info_of(kind.pass).stage == PassStage::features;
            has_labels = has_labels || info_of(kind.pass).stage == PassStage::labels;
        }
    }

    std::vector<PassImage> images;
    PassBuffers buffers{};  // on those planes
    bool has_color = false;
    bool has_features = false;
    bool has_labels = false;
};

}  // namespace raymill
