#include "model/camera_shift.h"

#include "base/error.h"
#include "model/pose.h"

namespace raymill {
namespace {

Affine rolled(const Affine& pose, double degrees) {
    return pose * euler_rotation({0, 0, -degrees});
}

// Returns the rotation that turns a camera without roll about the world's Z, and tilts it upwards.
Affine turn_of(const Affine& level, double azimuth, double tilt) {
    const Affine axes{level.x, level.y, level.z, {}};
    return euler_rotation({0, 0, azimuth}) * axes * euler_rotation({tilt, 0, 0}) * axes.inverse();
}

}  // namespace

// The camera is turned as a whole, so that it passes over a pole without flipping.
Affine shifted(const AimedCamera& camera, const CameraShift& shift) {
    const Affine level = rolled(camera.pose, -camera.roll_degrees);
    const double distance = length(level.position - camera.target) + shift.distance;
    const Affine turn = turn_of(level, shift.azimuth, -shift.elevation);
    Affine pose = turn * level;
    pose.position = camera.target - pose.z * distance + shift.position;
    if (!camera.up) pose.position = pose.position + shift.look_at;
    const Double3 target = camera.target + shift.look_at;
    if (!(distance > 0) || pose.position == target)
        throw InputError("takes the camera to the point that it looks at");
    if (shift.position != Double3{} || (camera.up && shift.look_at != Double3{})) {
        const bool is_inverted = pose.y.z > 0 && !camera.up;
        pose = look_at_pose(pose.position, target,
                            camera.up.value_or(Double3{0, 0, is_inverted ? -1.0 : 1.0}), 0);
    }
    return rolled(pose, camera.roll_degrees + shift.roll);
}

Affine shifted(const Affine& pose, const CameraShift& shift) {
    if (shift.look_at != Double3{})
        throw InputError(R"(has "look_at", but the camera has no point that it looks at)");
    const Affine level = look_at_pose({}, pose.z, {0, 0, 1}, 0);
    Affine turned = turn_of(level, shift.azimuth, shift.elevation) * pose;
    turned.position = pose.position + shift.position - turned.z * shift.distance;
    return rolled(turned, shift.roll);
}

}  // namespace raymill
