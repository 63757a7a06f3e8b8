// Motion while the shutter is open. A path's `time` runs from 0 to 1 over the shutter. Whatever
// moves has keys at even steps of it, and each of its points goes straight from one key to the
// next. The host chooses enough keys to follow an arc, and the boxes of both trees hold all the
// keys.
#pragma once

#include "kernels/geometry/instance.h"

namespace raymill {

struct alignas(16) TransformKey {
    Mat3 linear;
    Vec3 position;
};

// There is one key more than there are segments. An Instance itself has the middle key.
struct alignas(16) InstanceMotion {
    const TransformKey* keys;
    uint32_t segments;  // 0 if the instance keeps its place

    // A mesh that deforms has all its triangles, and all its normals, for one key after another.
    uint32_t mesh_segments;  // 0 if it keeps its shape
    const Triangle* triangles;
    const Vec3* normals;
    uint32_t triangle_count, vertex_count;
};

struct Segment {
    uint32_t first_key;
    float blend;
};

// The count is a power of two, so that nothing is rounded and every kernel gets the same result.
RM_FUNCTION Segment segment_at(float time, uint32_t count) {
    const float scaled = time * static_cast<float>(count);
    const auto first = static_cast<uint32_t>(scaled);
    return {first, scaled - static_cast<float>(first)};
}

RM_FUNCTION Vec3 between(Vec3 a, Vec3 b, float blend) { return multiply_add(b - a, blend, a); }

RM_FUNCTION Mat3 between(const Mat3& a, const Mat3& b, float blend) {
    return {between(a.x, b.x, blend), between(a.y, b.y, blend), between(a.z, b.z, blend)};
}

RM_FUNCTION TransformKey transform_at(const InstanceMotion& motion, float time) {
    const Segment segment = segment_at(time, motion.segments);
    const TransformKey& a = load_constant(motion.keys + segment.first_key);
    const TransformKey& b = load_constant(motion.keys + segment.first_key + 1);
    return {between(a.linear, b.linear, segment.blend),
            between(a.position, b.position, segment.blend)};
}

// Returns the instance as it stands at this time. Without `moves`, that is the stored one.
template <bool moves>
RM_FUNCTION decltype(auto) instance_at(const Geometry& geometry, uint32_t index, float time) {
    if constexpr (moves) {
        Instance instance = load_constant(geometry.instances + index);
        const InstanceMotion& motion = load_constant(geometry.motions + index);
        if (motion.segments == 0) return instance;
        const TransformKey key = transform_at(motion, time);
        instance.mesh_to_world = key.linear;
        instance.entry.world_to_mesh = inverse(key.linear);
        instance.entry.position = key.position;
        return instance;
    } else {
        return geometry.instances[index];
    }
}

// The triangles of a mesh at one time.
struct MovingTriangles {
    const Triangle* before;
    uint32_t stride;  // to the next key; 0 if the mesh keeps its shape
    float blend;

    RM_FUNCTION Triangle::Row row(uint32_t triangle, uint32_t axis) const {
        Triangle::Row own = load_constant(&before[triangle].rows[axis]);
        if (stride != 0) {
            own.corners = between(
                own.corners, load_constant(&before[triangle + stride].rows[axis]).corners, blend);
        }
        return own;
    }

    RM_FUNCTION Triangle at(uint32_t triangle) const {
        return {{row(triangle, 0), row(triangle, 1), row(triangle, 2)}};
    }
};

RM_FUNCTION MovingTriangles triangles_at(const InstanceEntry& entry, const InstanceMotion& motion,
                                         float time) {
    if (motion.mesh_segments == 0) return {entry.triangles, 0, 0};
    const Segment segment = segment_at(time, motion.mesh_segments);
    return {motion.triangles + uint64_t{segment.first_key} * motion.triangle_count,
            motion.triangle_count, segment.blend};
}

RM_FUNCTION TriangleHit intersect_triangle(const MovingTriangles& mesh, uint32_t triangle,
                                           const Shear& shear) {
    return intersect_rows(mesh.row(triangle, shear.axes & 0xff).corners,
                          mesh.row(triangle, shear.axes >> 8 & 0xff).corners,
                          mesh.row(triangle, shear.axes >> 16).corners, shear, EdgeSigns::unknown);
}

// The instance must have normals.
RM_FUNCTION Vec3 normal_at(const Instance& instance, const InstanceMotion& motion, uint32_t vertex,
                           float time) {
    if (motion.mesh_segments == 0) return instance.normals[vertex];
    const Segment segment = segment_at(time, motion.mesh_segments);
    const Vec3* before = motion.normals + uint64_t{segment.first_key} * motion.vertex_count;
    return between(before[vertex], before[vertex + motion.vertex_count], segment.blend);
}

}  // namespace raymill
