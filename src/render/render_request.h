#pragma once

#include <vector>

#include "kernels/integrator/scene_view.h"
#include "model/camera.h"

namespace raymill {

// One image to render of a scene.
struct RenderRequest {
    CameraDescription camera;
    RenderSettings settings;
    std::uint64_t noise_key = 0;

    // There is a buffer for each, up to kMostPassBuffers. Only the rays that these need are traced.
    std::vector<PassFormat> passes;
};

// `origin` is that of the scene's GeometryTable.
RenderParams make_params(const RenderRequest& request, Double3 origin);

DisplayTransform to_display_transform(const RenderSettings& render);

}  // namespace raymill
