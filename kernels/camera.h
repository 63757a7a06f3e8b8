// The pinhole camera. Its axes are OpenCV's: x right, y down, z forward.
#pragma once

#include "kernels/geometry/ray.h"
#include "kernels/math/matrix.h"

namespace raymill {

struct Camera {
    Vec3 position;
    Mat3 camera_to_world;
    float fx, fy, cx, cy, skew;  // the entries of K, in pixels
};

// The ray through a point of the image; the top left pixel's centre is (0.5, 0.5).
RM_FUNCTION Ray camera_ray(const Camera& camera, Vec2 point) {
    const float y = (point.y - camera.cy) / camera.fy;
    const float x = (point.x - camera.cx - camera.skew * y) / camera.fx;
    return {camera.position, normalize(camera.camera_to_world * Vec3{x, y, 1})};
}

}  // namespace raymill
