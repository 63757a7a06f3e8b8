#pragma once

#include "job/schema/node.h"

namespace raymill {

// The values that a camera inherits from its view set unless it sets them itself.
struct CameraDefaults {
    std::optional<JobNode> look_at;
    double roll_degrees = 0;
    std::optional<JobNode> distance;
    std::function<double(Double3 center)> subject_radius;
    std::function<Double3(const JobNode& name)> center_of_object;

    // The set's "motion" with its drawn rates, and the time for which they have acted.
    std::optional<JobNode> motion;
    double seconds = 0;
};

// Reads a 4 x 4 matrix, which must be a rotation and a translation.
Affine read_rigid(const JobNode& node);

// `lenses` is a stack of cameras and view sets, where each layer overrides the earlier ones. A
// layer that names another camera model discards the earlier keys. Unless a layer sets the focus
// distance, the camera focuses on the point that it looks at.
CameraDescription read_camera(const JobNode& pose, const std::vector<JobNode>& lenses,
                              const CameraDefaults& defaults, const RenderSettings& render);

// Returns the keys from which read_camera makes exactly this camera.
Json camera_json(const CameraDescription& camera);

}  // namespace raymill
