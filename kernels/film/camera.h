// Cameras. Their axes are OpenCV's: x right, y down, z forward.
#pragma once

#include "kernels/enums.h"
#include "kernels/geometry/motion.h"
#include "kernels/sampling/warp.h"

namespace raymill {

// OpenCV's lens distortion, in its order of coefficients. A fisheye has only k1 to k4.
struct Distortion {
    float k1, k2, p1, p2, k3, k4, k5, k6;
};

struct Camera {
    Vec3 position;
    Mat3 camera_to_world;
    Projection projection;

    // The intrinsic matrix K maps a camera-space point to pixels. K is applied to (x/z, y/z) for a
    // pinhole, to (x, y) for an orthographic camera, and to the longitude and latitude in radians
    // for an equirectangular one. For a fisheye, it is applied to a point whose distance from the
    // centre is the angle to the axis, distorted.
    float fx, fy, cx, cy, skew;

    bool distorted;  // Only a pinhole can be.
    Distortion distortion;
    float aperture_radius;
    float focus_distance;
};

// Inverts the distortion by Newton's method. A strong distortion folds over away from the axis.
// Returns false if no direction on the axis's side of the fold maps to `point`.
RM_FUNCTION bool undistort(const Distortion& d, Vec2& point) {
    const Vec2 goal = point;
    // Steps are kept short, and start near the axis, so that none jumps across a fold.
    point = {0, 0};
    for (int step = 0; step < 40; ++step) {
        const float x = point.x;
        const float y = point.y;
        const float r2 = x * x + y * y;
        const float below = 1 + r2 * (d.k4 + r2 * (d.k5 + r2 * d.k6));
        const float radial = (1 + r2 * (d.k1 + r2 * (d.k2 + r2 * d.k3))) / below;
        const float slope = (d.k1 + r2 * (2 * d.k2 + 3 * r2 * d.k3) -
                             radial * (d.k4 + r2 * (2 * d.k5 + 3 * r2 * d.k6))) /
                            below;
        const float ex = goal.x - (x * radial + 2 * d.p1 * x * y + d.p2 * (r2 + 2 * x * x));
        const float ey = goal.y - (y * radial + d.p1 * (r2 + 2 * y * y) + 2 * d.p2 * x * y);
        const float xx = radial + 2 * x * x * slope + 2 * d.p1 * y + 6 * d.p2 * x;
        const float yy = radial + 2 * y * y * slope + 6 * d.p1 * y + 2 * d.p2 * x;
        const float xy = 2 * (x * y * slope + d.p1 * x + d.p2 * y);
        const float determinant = xx * yy - xy * xy;
        if (!(determinant > 0 && radial > 0)) return false;
        const Vec2 move = {(yy * ex - xy * ey) / determinant, (xx * ey - xy * ex) / determinant};
        const float size = sqrtf(square(move.x) + square(move.y));
        const float share = minimum(0.25f * (1 + r2) / size, 1.0f);
        point = {x + move.x * share, y + move.y * share};
        if (size < 1e-4f * (1 + r2)) return true;  // The last step has squared the error.
    }
    return false;
}

// Inverts the projection of OpenCV's fisheye by Newton's method, as `undistort` does. Returns false
// for a point beyond the fold, or beyond the direction straight back.
RM_FUNCTION bool fisheye_direction(const Distortion& d, Vec2 point, Vec3& direction) {
    const float radius = sqrtf(square(point.x) + square(point.y));
    float angle = 0;
    for (int step = 0; step < 40; ++step) {
        const float a2 = angle * angle;
        const float reached = angle * (1 + a2 * (d.k1 + a2 * (d.k2 + a2 * (d.k3 + a2 * d.k4))));
        const float slope = 1 + a2 * (3 * d.k1 + a2 * (5 * d.k2 + a2 * (7 * d.k3 + a2 * 9 * d.k4)));
        if (!(slope > 0)) return false;
        const float move = (radius - reached) / slope;
        angle += minimum(move, 0.25f);
        if (fabsf(move) > 1e-4f) continue;
        const Vec2 polar = on_circle(angle / (2 * kPi));
        const float scale = radius > 0 ? polar.y / radius : 0;
        direction = {point.x * scale, point.y * scale, polar.x};
        return angle <= kPi;
    }
    return false;
}

RM_FUNCTION Camera camera_at(const Camera* keys, uint32_t segments, float time) {
    const Segment segment = segment_at(time, segments);
    Camera own = keys[segment.first_key];
    const Camera& next = keys[segment.first_key + 1];
    own.position = between(own.position, next.position, segment.blend);
    own.camera_to_world = between(own.camera_to_world, next.camera_to_world, segment.blend);
    own.fx = mix(own.fx, next.fx, segment.blend);
    own.fy = mix(own.fy, next.fy, segment.blend);
    own.cx = mix(own.cx, next.cx, segment.blend);
    own.cy = mix(own.cy, next.cy, segment.blend);
    return own;
}

struct CameraRay {
    Ray ray;
    bool exists;
};

// Returns the ray through a point of the image. The top left pixel has its centre at (0.5, 0.5).
// `lens` is uniform in the unit square, and picks a point of the aperture.
RM_FUNCTION CameraRay camera_ray(const Camera& camera, Vec2 pixel, Vec2 lens) {
    const float y = (pixel.y - camera.cy) / camera.fy;
    Vec2 p = {(pixel.x - camera.cx - camera.skew * y) / camera.fx, y};
    bool exists = !camera.distorted || undistort(camera.distortion, p);
    if (!exists) p = {0, 0};
    Ray local = {{0, 0, 0}, {p.x, p.y, 1}};
    if (camera.projection == Projection::orthographic) {
        local = {{p.x, p.y, 0}, {0, 0, 1}};
    } else if (camera.projection == Projection::equirectangular) {
        const Vec2 longitude = on_circle(p.x / (2 * kPi));
        const Vec2 latitude = on_circle(p.y / (2 * kPi));
        local.direction = {latitude.x * longitude.y, latitude.y, latitude.x * longitude.x};
    } else if (camera.projection == Projection::fisheye) {
        exists = fisheye_direction(camera.distortion, p, local.direction);
    }
    if (camera.aperture_radius > 0) {
        const Vec2 around = on_circle(lens.y);
        const Vec3 offset = Vec3{around.x, around.y, 0} * (camera.aperture_radius * sqrtf(lens.x));
        local = {local.origin + offset, local.direction - offset / camera.focus_distance};
    }
    return {{camera.position + camera.camera_to_world * local.origin,
             normalize(camera.camera_to_world * local.direction)},
            exists};
}

}  // namespace raymill
