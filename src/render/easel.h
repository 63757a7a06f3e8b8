#pragma once

#include <span>

#include "image/plane.h"
#include "kernels/scene.h"

namespace raymill {

// The planes of one shot in host memory, and what it takes to fill them.
struct Easel {
    Easel(const Shot& shot, std::span<const CanvasKind> kinds) {
        canvases.development = shot.development;
        for (const CanvasKind& kind : kinds) {
            planes.emplace_back(shot.width, shot.height, kind.channels,
                                static_cast<SampleType>(kind.encoding));
            canvases.each[canvases.count++] = {kind, planes.back().bytes.data()};
            has_color = has_color || kind.quantity == Quantity::color;
            has_features = has_features || is_feature(kind.quantity);
            has_labels = has_labels || is_label(kind.quantity);
        }
    }

    std::vector<Plane> planes;
    Canvases canvases{};  // on those planes
    bool has_color = false;
    bool has_features = false;
    bool has_labels = false;
};

}  // namespace raymill
