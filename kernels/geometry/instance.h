// The two levels of a scene's geometry. "World" in kernels/ is the scene's world moved so that its
// coordinates are small; see FlatScene::origin.
#pragma once

#include "kernels/geometry/node.h"
#include "kernels/geometry/triangle.h"
#include "kernels/math/matrix.h"

namespace raymill {

// The part of an instance that traversal reads.
struct alignas(16) InstanceEntry {
    Mat3 world_to_mesh;
    Vec3 position;  // of the mesh's origin; subtracting it first loses the fewest digits
    const Node* nodes;
    const Triangle* triangles;
};

struct alignas(16) Instance {
    InstanceEntry entry;
    Mat3 mesh_to_world;
    uint32_t material;
    const Vec3* normals;  // null, or zero at a vertex, for flat shading
};

struct Geometry {
    const Node* top_nodes;
    const Instance* instances;
    uint32_t instance_count;
};

RM_FUNCTION Ray to_mesh_space(const InstanceEntry& entry, const Ray& ray) {
    return {entry.world_to_mesh * (ray.origin - entry.position),
            entry.world_to_mesh * ray.direction};
}

}  // namespace raymill
