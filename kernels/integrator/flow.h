// Optical flow and point tracks. A point is carried to another step by the geometry, projected, and
// tested with a ray from that step's camera.
#pragma once

#include "kernels/film/projection.h"
#include "kernels/integrator/labels.h"

namespace raymill {

// A surface that is nearer than a point by less than this share of their distance does not hide it.
constexpr float kSameSurface = 1e-4f;

// An object's point p is at p + change * (p - center) + shift in the other step's world. This form
// is exact for an object that stands still.
struct alignas(16) ObjectChange {
    Mat3 change;
    Vec3 center, shift;
    bool remains;  // The other step has this object, with the same mesh.
};

// What flow needs of another step of the clip.
struct OtherStep {
    SceneView scene;
    Camera camera;
    const ObjectChange* changes;  // for each of this step's objects

    // For each of this step's instances that deforms, this has the other step's. The entry of any
    // other is kNoInstance.
    const uint32_t* counterparts;
};

// A point of the world, or else a direction towards the sky.
struct FlowPoint {
    Vec3 where;
    bool is_sky;

    RM_FUNCTION Vec3 seen_by(const Camera& camera) const {
        return transposed_times(camera.camera_to_world, is_sky ? where : where - camera.position);
    }
};

// `pixel` is the point's projection.
RM_FUNCTION bool is_visible(const SceneView& scene, const RenderParams& params,
                            const Camera& camera, const FlowPoint& point, Vec2 pixel) {
    if (!(pixel.x >= 0 && pixel.y >= 0 && pixel.x < static_cast<float>(params.width) &&
          pixel.y < static_cast<float>(params.height)))
        return false;
    const CameraRay own = camera_ray(camera, pixel, {});
    const Ray ray{own.ray.origin, point.is_sky ? point.where : point.where - own.ray.origin};
    // Beyond the fold of a distortion, or behind the camera, the pixel looks another way.
    const float distance = length(ray.direction);
    if (!own.exists || !(dot(ray.direction, own.ray.direction) > 0.9999f * distance)) return false;
    const OpaqueEnough stops{scene.materials, params.label_opacity};
    if (point.is_sky)
        return !shows_surface(scene, trace<Query::closest>(scene.geometry, ray, kFarthest, stops));
    const float margin = kSameSurface + 16 * kRoundoff * largest(absolute(point.where)) / distance;
    return trace<Query::any>(scene.geometry, ray, 1 - margin, stops).instance == kNoInstance;
}

RM_FUNCTION Vec3 point_after_step(const SceneView& scene, const OtherStep& other,
                                  const SurfaceInteraction& surface, const ObjectChange& object) {
    const MeshPoint& point = surface.point;
    Vec3 moved =
        surface.position + (object.change * (surface.position - object.center) + object.shift);
    if (const uint32_t index = other.counterparts[point.instance]; index != kNoInstance) {
        const Triangle& now =
            scene.geometry.instances[point.instance].entry.triangles[point.triangle];
        const Instance& later = other.scene.geometry.instances[index];
        const auto along = [&](uint32_t axis) {
            return dot(
                later.entry.triangles[point.triangle].rows[axis].corners - now.rows[axis].corners,
                point.weights);
        };
        moved += later.mesh_to_world * Vec3{along(0), along(1), along(2)};
    }
    return moved;
}

// The sky turns with its map.
RM_FUNCTION Vec3 sky_after_step(const SceneView& scene, const OtherStep& other, Vec3 direction) {
    const Environment& sky = scene.lights.environment;
    const float turns = other.scene.lights.environment.rotation_turns - sky.rotation_turns;
    if (sky.width == 0 || turns == 0) return direction;
    const Vec2 turn = on_circle(turns);
    return {direction.x * turn.x - direction.y * turn.y,
            direction.x * turn.y + direction.y * turn.x, direction.z};
}

// Returns the values of a flow pass. A point that the other camera cannot project has none.
RM_FUNCTION Vec3 trace_flow(const SceneView& scene, const RenderParams& params,
                            const OtherStep& other, uint32_t pixel) {
    const Vec2 center = pixel_center(params, pixel);
    const CameraRay start = camera_ray(params.camera, center, {});
    if (!start.exists) return {};
    const Hit hit = trace<Query::closest>(scene.geometry, start.ray, kFarthest,
                                          OpaqueEnough{scene.materials, params.label_opacity});
    FlowPoint now{start.ray.direction, true};
    FlowPoint later{sky_after_step(scene, other, start.ray.direction), true};
    bool remains = true;
    if (shows_surface(scene, hit)) {
        const SurfaceInteraction surface = surface_at(scene.geometry, start.ray, hit);
        const ObjectChange& object =
            other.changes[label_of(scene.geometry.instances[hit.instance], hit.triangle)];
        now = {surface.position, false};
        later = {point_after_step(scene, other, surface, object), false};
        remains = object.remains;
    } else if (scene.backdrop.width > 0 || params.camera.projection == Projection::orthographic) {
        // A backdrop is fixed to the image, and an orthographic view shows one direction of the
        // sky.
        later.where = camera_ray(other.camera, center, {}).ray.direction;
        return {0, 0, is_visible(other.scene, params, other.camera, later, center) ? 1.0f : 0.0f};
    }

    const Vec3 local = later.seen_by(other.camera);
    const Vec2 from = project(params.camera, now.seen_by(params.camera));
    const Vec2 to = project(other.camera, local);
    const Vec2 flow = {to.x - from.x, to.y - from.y};
    const bool is_behind = other.camera.projection == Projection::pinhole && !(local.z > 0);
    if (is_behind || !(fabsf(flow.x) + fabsf(flow.y) < kFarthest)) return {};
    const bool is_seen = remains && is_visible(other.scene, params, other.camera, later, to);
    return {flow.x, flow.y, is_seen ? 1.0f : 0.0f};
}

RM_FUNCTION void write_flow(const PassBuffers& buffers, uint64_t pixel, PassType pass, Vec3 flow) {
    pass == PassType::flow ? write_pass<PassType::flow>(buffers, pixel, flow)
                           : write_pass<PassType::flow_backward>(buffers, pixel, flow);
}

// `point` is in the world, and its w is 0 if this step lacks it. Returns a row of a frame's tracks.
RM_FUNCTION Vec4 trace_track(const SceneView& scene, const RenderParams& params, Vec4 point) {
    const FlowPoint own{point.xyz, false};
    const Vec3 local = own.seen_by(params.camera);
    const Vec2 pixel = project(params.camera, local);
    if (point.w == 0 || !(fabsf(pixel.x) + fabsf(pixel.y) < kFarthest)) return {};
    return {{pixel.x, pixel.y, local.z},
            is_visible(scene, params, params.camera, own, pixel) ? 1.0f : 0.0f};
}

}  // namespace raymill
