// Everything that the path stages read, as pointers into one device's memory.
#pragma once

#include "kernels/film/camera.h"
#include "kernels/film/pass_buffer.h"
#include "kernels/lights/lights.h"
#include "kernels/sampling/pixel_filter.h"

namespace raymill {

struct SurfaceLabel {
    uint32_t object, category;
    bool v_runs_up;  // true if the file's v runs up, in which case the mesh holds 1 - v
};

struct SceneView {
    Geometry geometry;
    Lights lights;
    Materials materials;
    const SurfaceLabel* labels;  // for each object
    double origin[3];            // where the kernels' origin is in the scene's world

    // What the scene needs, so that leaner kernels can run for one that needs less.
    bool has_cutouts;  // rays can pass through some surface
    bool is_rich;      // something uses MaterialDetail, an area light or a sun
};

// What differs from one frame of a scene to the next.
struct RenderParams {
    Camera camera;
    uint64_t noise_key;
    uint32_t width, height;
    uint32_t samples;
    uint32_t bounces;
    float clamp;  // kFarthest for none
    PixelFilter filter;
    DisplayTransform display;
};

RM_FUNCTION Vec2 pixel_center(const RenderParams& params, uint32_t pixel) {
    const uint32_t row = pixel / params.width;
    return {static_cast<float>(pixel - row * params.width) + 0.5f, static_cast<float>(row) + 0.5f};
}

}  // namespace raymill
