#pragma once

#include "kernels/integrator/flow.h"
#include "model/camera.h"
#include "scene/snapshot.h"

namespace raymill {

// What a frame of a clip needs besides its own scene and camera.
struct FrameMotion {
    struct Step {
        std::shared_ptr<const SceneSnapshot> scene;  // null if no pass needs this step
        CameraDescription camera;
    };
    Step next, previous;

    // These are the camera's keys within the shutter. There are none if it stands still.
    std::vector<CameraDescription> cameras;

    // These are where the tracked points are in the world. One that the scene lacks is empty.
    std::vector<std::optional<Double3>> track_points;
};

// The host's side of an OtherStep.
struct FlowTables {
    // Without a motion, or without that step, nothing moves.
    FlowTables(const std::shared_ptr<const SceneSnapshot>& scene,
               const CameraDescription& own_camera, const FrameMotion* motion, PassType pass);

    std::shared_ptr<const SceneSnapshot> other;
    Camera camera{};
    std::vector<ObjectChange> changes;
    std::vector<uint32_t> counterparts;
};

// Returns the points in the form that trace_track takes.
std::vector<Vec4> track_points_of(const FrameMotion& motion, Double3 origin);

}  // namespace raymill
