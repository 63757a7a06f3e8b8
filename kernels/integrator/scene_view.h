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

    // These lead from the kernels' world to the values of the nocs pass.
    Vec3 center;
    Mat3 world_to_nocs;
};

struct SceneView {
    Geometry geometry;
    Lights lights;
    Materials materials;
    const SurfaceLabel* labels;  // for each object
    double origin[3];            // where the kernels' origin is in the scene's world

    KernelFeatures features;   // all that the scene needs
    uint32_t shading_classes;  // a bit for each class that some material is in

    Texture backdrop;  // Its width is 0 if there is none.
};

// Returns true if both the kernel and the scene have the feature.
template <KernelFeatures features>
RM_FUNCTION bool has_feature(const SceneView& scene, KernelFeatures feature) {
    return uses(features, feature) && uses(scene.features, feature);
}

// One of several frames of a scene that are rendered together.
struct alignas(16) View {
    Camera camera;
    uint32_t image;  // the index of its image in the pass buffers
    uint64_t noise_key;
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

    // Unless this is null, it takes the place of `camera` and `noise_key`. The pixels of all views
    // are then counted together, one view after another.
    const View* views;
    uint32_t view_count;  // 1 without `views`

    bool late_roulette;  // see RenderSettings
    float label_opacity;

    // If the camera moves while the shutter is open, these are its keys; see geometry/motion.h.
    // There is then just one view.
    uint32_t camera_segments;
    const Camera* camera_keys;

    RM_FUNCTION uint32_t pixel_count() const { return width * height * view_count; }
};

// One of the pixels that RenderParams counts, as a pixel of its own view.
struct ViewPixel {
    RenderParams params;
    uint32_t pixel;
    uint64_t in_buffers;
};

RM_FUNCTION ViewPixel view_pixel(const RenderParams& params, uint32_t pixel) {
    ViewPixel own{params, pixel, pixel};
    if (params.views == nullptr) return own;
    const uint32_t pixels = params.width * params.height;
    const View& view = load_constant(params.views + pixel / pixels);
    own.params.camera = view.camera;
    own.params.noise_key = view.noise_key;
    own.pixel = pixel % pixels;
    own.in_buffers = static_cast<uint64_t>(view.image) * pixels + own.pixel;
    return own;
}

// The part of RenderParams that the random numbers depend on.
struct Noise {
    RM_FUNCTION Noise(const RenderParams& params)
        : key(params.noise_key), views(params.views), pixels(params.width * params.height) {}

    RM_FUNCTION Sampler sampler(uint32_t pixel, uint32_t sample) const {
        const bool is_alone = views == nullptr;
        return {is_alone ? key : views[pixel / pixels].noise_key, is_alone ? pixel : pixel % pixels,
                sample};
    }

    uint64_t key;
    const View* views;
    uint32_t pixels;  // of one view
};

RM_FUNCTION Vec2 pixel_center(const RenderParams& params, uint32_t pixel) {
    const uint32_t row = pixel / params.width;
    return {static_cast<float>(pixel - row * params.width) + 0.5f, static_cast<float>(row) + 0.5f};
}

}  // namespace raymill
