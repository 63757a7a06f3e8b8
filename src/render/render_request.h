#pragma once

#include <memory>
#include <vector>

#include "image/amodal_masks.h"
#include "image/pass_image.h"
#include "kernels/integrator/scene_view.h"
#include "model/camera.h"

namespace raymill {

struct FrameMotion;

// One image to render of a scene.
struct RenderRequest {
    CameraDescription camera;
    RenderSettings settings;
    std::uint64_t noise_key = 0;

    // There is a buffer for each, up to kMostPassBuffers. Only the rays that these need are traced.
    std::vector<PassFormat> passes;
    bool has_amodal_masks = false;

    std::shared_ptr<const FrameMotion> motion;  // null unless the frame is a step of a clip
    bool has_tracks = false;                    // The motion has their points.
};

struct RenderResult {
    std::vector<PassImage> images;  // one for each pass
    AmodalMasks amodal;
    std::vector<Vec4> tracks;
};

struct FrameView {
    CameraDescription camera;
    std::uint64_t noise_key = 0;
    std::uint32_t image = 0;                    // its index in buffers that hold several images
    std::shared_ptr<const FrameMotion> motion;  // null unless it is a step of a clip
};

// Images of one scene that are rendered together, so that small ones can fill a device. Each comes
// out as it would alone.
struct BatchRequest {
    RenderSettings settings;
    std::vector<FrameView> views;
};

// The kernels' form of some of a batch's views.
struct ViewGroup {
    RenderParams params;      // Its `views` and `camera_keys` are null.
    std::vector<View> views;  // This is empty if `params` alone has the one view.
    std::vector<Camera> camera_keys;
    const FrameView* first = nullptr;
};

// Cuts a batch into groups whose pixels can be counted in 32 bits. Each view gets a group of its
// own if one has a motion, or with `has_flow`. `origin` is that of the scene's GeometryTable.
std::vector<ViewGroup> group_views(const BatchRequest& batch, Double3 origin,
                                   bool has_flow = false);

Camera to_camera(const CameraDescription& description, Double3 origin);

DisplayTransform to_display_transform(const RenderSettings& render);

}  // namespace raymill
