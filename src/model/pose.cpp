#include "model/pose.h"

namespace raymill {
namespace {

Affine pose_from(Double3 position, Double3 right, Double3 forward, double roll_degrees) {
    return Affine{right, cross(forward, right), forward, position} *
           euler_rotation({0, 0, -roll_degrees});
}

}  // namespace

Affine look_at_pose(Double3 position, Double3 target, Double3 up, double roll_degrees) {
    const Double3 forward = normalize(target - position);
    Double3 right = cross(forward, normalize(up));
    if (length(right) < 1e-9) {
        right = cross(forward, std::abs(forward.y) < 0.9 ? Double3{0, 1, 0} : Double3{0, 0, 1});
    }
    return pose_from(position, normalize(right), forward, roll_degrees);
}

Affine orbit_pose(Double3 target, double distance, double elevation_degrees, double azimuth_degrees,
                  double roll_degrees) {
    const Affine turn = euler_rotation({0, -elevation_degrees, azimuth_degrees});
    return pose_from(target + turn.x * distance, turn.y, -turn.x, roll_degrees);
}

Affine swap_opencv_and_opengl(const Affine& camera_to_world) {
    return camera_to_world * scaling({1, -1, -1});
}

}  // namespace raymill
