// Poses a mesh with morph targets and linear blend skinning, and refits its tree. A node that an
// animation moves as a whole is a joint too.
#pragma once

#include "kernels/geometry/motion.h"
#include "kernels/geometry/quantize.h"

namespace raymill {

struct Influence {
    uint32_t joint;
    float weight;  // A vertex's weights add up to 1.
};

struct VertexFrame {
    Vec3 position, normal, tangent;
};

struct MorphOffset {
    VertexFrame offset;
    uint32_t target;
};

// A vertex's influences and offsets end where those of the next begin.
struct BoundVertex {
    VertexFrame frame;  // before any target or joint is applied
    uint32_t first_influence, first_offset;
};

struct BoundVertices {
    const BoundVertex* vertices;  // and one more, for the end of the last
    const Influence* influences;
    const MorphOffset* offsets;
};

// Each joint leads into the mesh's own coordinates.
struct Pose {
    const TransformKey* joints;
    const float* weights;  // of the morph targets
};

// Every product is fused explicitly, so the triangles around a vertex all get the same bits.
RM_FUNCTION VertexFrame pose_vertex(const BoundVertices& mesh, const Pose& pose, uint32_t index) {
    const BoundVertex* vertex = mesh.vertices + index;
    VertexFrame own = vertex->frame;
    for (uint32_t i = vertex->first_offset; i < vertex[1].first_offset; ++i) {
        const VertexFrame& offset = mesh.offsets[i].offset;
        const float weight = pose.weights[mesh.offsets[i].target];
        own = {multiply_add(offset.position, weight, own.position),
               multiply_add(offset.normal, weight, own.normal),
               multiply_add(offset.tangent, weight, own.tangent)};
    }
    Mat3 linear{};
    Vec3 position{};
    for (uint32_t i = vertex->first_influence; i < vertex[1].first_influence; ++i) {
        const TransformKey& joint = load_constant(pose.joints + mesh.influences[i].joint);
        const float weight = mesh.influences[i].weight;
        linear = {multiply_add(joint.linear.x, weight, linear.x),
                  multiply_add(joint.linear.y, weight, linear.y),
                  multiply_add(joint.linear.z, weight, linear.z)};
        position = multiply_add(joint.position, weight, position);
    }
    const auto unit = [](Vec3 v) {
        const float size = largest(absolute(v));
        return size > 1e-36f ? normalize(v / size) : Vec3{};
    };
    const Mat3 for_normals = cofactors(linear);
    const float side = dot(linear.x, for_normals.x) < 0 ? -1.0f : 1.0f;
    return {linear * own.position + position, unit(for_normals * own.normal) * side,
            unit(linear * own.tangent)};
}

RM_FUNCTION Triangle pose_triangle(const BoundVertices& mesh, const Pose& pose, Triangle triangle) {
    const Vec3 a = pose_vertex(mesh, pose, triangle.rows[0].vertex).position;
    const Vec3 b = pose_vertex(mesh, pose, triangle.rows[1].vertex).position;
    const Vec3 c = pose_vertex(mesh, pose, triangle.rows[2].vertex).position;
    triangle.rows[0].corners = {a.x, b.x, c.x};
    triangle.rows[1].corners = {a.y, b.y, c.y};
    triangle.rows[2].corners = {a.z, b.z, c.z};
    return triangle;
}

// The arrays that a posed mesh has of its own. See InstanceMotion for the order of the keys.
struct PosedArrays {
    Node* nodes;
    Triangle* triangles;
    Vec3* normals;   // null if the mesh has none
    Vec4* tangents;  // likewise; they are those of the middle key

    // Only refitting needs these two, for each node, and only a GPU needs the second.
    Bounds* bounds;
    uint32_t* finished_children;
};

// All that posing one mesh reads and writes.
struct Posing {
    BoundVertices mesh;
    const Node* nodes;
    const uint32_t* parents;  // of each node
    const Triangle* triangles;
    const Vec4* tangents;
    uint32_t node_count, triangle_count, vertex_count;

    Pose keys;  // one after another
    uint32_t key_count, joint_count, target_count;

    PosedArrays posed;

    RM_FUNCTION Pose pose(uint32_t key) const {
        return {keys.joints + uint64_t{key} * joint_count,
                keys.weights + uint64_t{key} * target_count};
    }

    RM_FUNCTION uint32_t element_count() const {
        return triangle_count > vertex_count ? triangle_count : vertex_count;
    }
};

// Poses the triangle and the vertex that have this index, where there are such.
RM_FUNCTION void pose_element(const Posing& work, uint32_t key, uint32_t index) {
    const Pose pose = work.pose(key);
    const PosedArrays& posed = work.posed;
    if (index < work.triangle_count)
        posed.triangles[uint64_t{key} * work.triangle_count + index] =
            pose_triangle(work.mesh, pose, load_constant(work.triangles + index));
    if (index >= work.vertex_count || (posed.normals == nullptr && posed.tangents == nullptr))
        return;
    const VertexFrame frame = pose_vertex(work.mesh, pose, index);
    if (posed.normals != nullptr)
        posed.normals[uint64_t{key} * work.vertex_count + index] = frame.normal;
    if (posed.tangents != nullptr && key == work.key_count / 2)
        posed.tangents[index] = {frame.tangent, work.tangents[index].w};
}

// Fits a node around all the keys of its triangles, and around its child nodes, which must have
// been fitted. `bounds_of` reads the bounds of one of those.
template <class BoundsOf>
RM_FUNCTION void refit_node(const Posing& work, uint32_t index, const BoundsOf& bounds_of) {
    const Node& source = load_constant(work.nodes + index);
    Bounds children[kNodeWidth];
    Bounds whole;
    uint32_t next_node = source.first_node;
    uint32_t next_item = source.first_item;
    for (uint32_t slot = 0; slot < kNodeWidth; ++slot) {
        if ((source.contents & 0x10000u << slot) != 0) children[slot] = bounds_of(next_node++);
        for (uint32_t left = count_bits(source.contents & 3u << 2 * slot); left > 0; --left) {
            for (uint64_t key = 0; key < work.key_count; ++key) {
                const Corners own =
                    corners_of(work.posed.triangles[key * work.triangle_count + next_item]);
                children[slot].add(
                    {minimum(minimum(own.a, own.b), own.c), maximum(maximum(own.a, own.b), own.c)});
            }
            ++next_item;
        }
        whole.add(children[slot]);
    }
    Node node = grid_over(whole);
    node.contents = source.contents;
    node.first_node = source.first_node;
    node.first_item = source.first_item;
    for (uint32_t slot = 0; slot < kNodeWidth; ++slot) {
        if ((source.contents & slot_bits(slot)) != 0) put_child_box(node, slot, children[slot]);
    }
    work.posed.nodes[index] = node;
    work.posed.bounds[index] = whole;
}

}  // namespace raymill
