// The two levels of a scene's geometry. "World" in kernels/ is the scene's world moved so that its
// coordinates are small; see GeometryTable::origin.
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

constexpr uint32_t kNoEmitters = 0xffffffffu;

// Any of the arrays may be null.
struct alignas(16) Instance {
    InstanceEntry entry;
    Mat3 mesh_to_world;
    uint32_t first_material;
    const Vec3* normals;        // zero at a vertex for flat shading
    const uint32_t* materials;  // by triangle, counted from first_material
    const uint32_t* originals;  // by triangle; see original_of
    const Vec4* uvs;            // two sets
    const Vec4* colors;
    const Vec4* tangents;    // w is the sign of the bitangent, as in glTF
    uint32_t first_emitter;  // of its triangles in Lights::emitter_densities, or kNoEmitters

    // The index of its object in SceneView::labels. Objects are in the order of their ids.
    uint32_t label;
    bool is_opaque;          // None of its materials lets a ray through.
    const uint32_t* labels;  // by triangle, for a mesh that joins several objects

    // For each vertex, its row in the arrays that a caller gives; see MaterialDetail::color_array.
    const uint32_t* vertex_sources;
};

struct InstanceMotion;

struct Geometry {
    const Node* top_nodes;
    const Instance* instances;
    const InstanceMotion* motions;  // for each instance; null if none moves
    uint32_t instance_count;
    InstanceEntry first_entry;  // a copy, which a kernel can read without a load
};

struct MeshPoint {
    uint32_t instance, triangle;
    Vec3 weights;  // of the corners
};

RM_FUNCTION uint32_t material_of(const Instance& instance, uint32_t triangle) {
    return instance.first_material +
           (instance.materials != nullptr ? instance.materials[triangle] : 0);
}

RM_FUNCTION uint32_t label_of(const Instance& instance, uint32_t triangle) {
    return instance.labels != nullptr ? instance.labels[triangle] : instance.label;
}

// A tree may hold copies of a triangle in several leaves. The first stands for them all.
RM_FUNCTION uint32_t original_of(const Instance& instance, uint32_t triangle) {
    return instance.originals != nullptr ? instance.originals[triangle] : triangle;
}

// One of the instance's arrays of vertex values, at a point.
RM_FUNCTION Vec4 interpolate(const Vec4* values, const Instance& instance, const MeshPoint& point) {
    const Triangle::Row* rows = instance.entry.triangles[point.triangle].rows;
    // From differences, so that a value which is the same at all corners comes out exactly.
    const Vec4 first = load_constant(values + rows[0].vertex);
    return first + (load_constant(values + rows[1].vertex) - first) * point.weights.y +
           (load_constant(values + rows[2].vertex) - first) * point.weights.z;
}

RM_FUNCTION Ray to_mesh_space(const InstanceEntry& entry, const Ray& ray) {
    return {entry.world_to_mesh * (ray.origin - entry.position),
            entry.world_to_mesh * ray.direction};
}

}  // namespace raymill
