// Where a camera sees a point. This is the inverse of camera_ray.
#pragma once

#include "kernels/film/camera.h"

namespace raymill {

RM_FUNCTION Vec2 distort(const Distortion& d, Vec2 p) {
    const float r2 = p.x * p.x + p.y * p.y;
    const float radial =
        (1 + r2 * (d.k1 + r2 * (d.k2 + r2 * d.k3))) / (1 + r2 * (d.k4 + r2 * (d.k5 + r2 * d.k6)));
    return {p.x * radial + 2 * d.p1 * p.x * p.y + d.p2 * (r2 + 2 * p.x * p.x),
            p.y * radial + d.p1 * (r2 + 2 * p.y * p.y) + 2 * d.p2 * p.x * p.y};
}

// `local` is in the camera's axes. A pinhole projects a point behind it through its centre too.
RM_FUNCTION Vec2 project(const Camera& camera, Vec3 local) {
    Vec2 p = {local.x, local.y};
    switch (camera.projection) {
        case Projection::pinhole:
            p = {local.x / local.z, local.y / local.z};
            if (camera.distorted) p = distort(camera.distortion, p);
            break;
        case Projection::orthographic:
            break;
        case Projection::equirectangular:
            p = {atan2f(local.x, local.z), atan2f(local.y, hypotf(local.x, local.z))};
            break;
        case Projection::fisheye: {
            const Distortion& d = camera.distortion;
            const float aside = hypotf(local.x, local.y);
            const float angle = atan2f(aside, local.z);
            const float a2 = angle * angle;
            const float radius = angle * (1 + a2 * (d.k1 + a2 * (d.k2 + a2 * (d.k3 + a2 * d.k4))));
            if (aside > 0) p = {local.x * (radius / aside), local.y * (radius / aside)};
            break;
        }
    }
    return {camera.fx * p.x + camera.skew * p.y + camera.cx, camera.fy * p.y + camera.cy};
}

}  // namespace raymill
