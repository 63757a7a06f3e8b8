#pragma once

#include "job/schema/node.h"

namespace raymill {

// The lens that a stack of cameras and view sets give, each overriding those before it. One that
// names another model starts afresh.
Lens read_lens(const std::vector<JobNode>& layers, const RenderSettings& render);

// What a camera takes from its view set when it does not say otherwise.
struct CameraDefaults {
    Double3 look_at;
    double roll_degrees = 0;
    std::optional<JobNode> distance;
    std::function<double(Double3 center)> subject_radius;
};

// A 4 x 4 matrix that must be a rotation and a translation.
Affine read_rigid(const JobNode& node);

// `lenses` are as read_lens takes them. Unless one says otherwise, the camera focuses on what it
// looks at.
CameraDescription read_camera(const JobNode& pose, const std::vector<JobNode>& lenses,
                              const CameraDefaults& defaults, const RenderSettings& render);

}  // namespace raymill
