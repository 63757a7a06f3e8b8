#pragma once

#include <vector>

#include "assets/invisible_faces.h"
#include "assets/mesh.h"
#include "kernels/geometry/skinning.h"

namespace raymill {

// How much of a mesh has one material.
struct MaterialExtent {
    double area = 0;
    std::size_t faces = 0;
};

// What posing a mesh needs; see kernels/geometry/skinning.h. It is empty unless the mesh is
// animated.
struct MeshRig {
    std::vector<BoundVertex> vertices;
    std::vector<Influence> influences;
    std::vector<MorphOffset> offsets;
    std::vector<uint32_t> parents;  // of each node of the tree

    // These bound a pose without posing any vertex. A joint's box is around the vertices that it
    // moves, and a target's reach is its longest offset.
    std::vector<Box> joint_boxes;
    std::vector<double> target_reaches;

    // This sphere is around the whole animation, in the mesh's own coordinates.
    Double3 center;
    double radius = 0;

    bool empty() const { return vertices.empty(); }
    BoundVertices view() const { return {vertices.data(), influences.data(), offsets.data()}; }
};

// A mesh with its BVH, ready for any device.
//
// It has coordinates of its own, moved to touch the origin and scaled by a power of two to about
// unit size. A survey in map coordinates or a part in nanometres then keeps its digits as floats.
struct PreparedMesh {
    std::vector<Node> nodes;
    std::vector<Triangle> triangles;

    // These arrays have the meaning that Instance gives them. Each may be empty.
    std::vector<Vec3> normals;
    std::vector<Vec4> uvs, colors, tangents;
    std::vector<uint32_t> materials, originals, vertex_sources;

    std::vector<uint32_t> used_materials;
    std::vector<MaterialExtent> material_extents;  // for each of those
    Box bounds;
    Affine to_source;       // leads to the coordinates of the source Mesh
    std::size_t faces = 0;  // the number of source faces that were kept
    std::size_t not_finite_faces = 0;

    // This is set if the file's own materials make every face transparent. The mesh then counts in
    // framing only where overrides reveal it.
    std::optional<Invisibility> invisibility;

    // With a rig, the other arrays hold the reference pose; see assets/binding.h.
    MeshRig rig;

    std::size_t bytes() const {
        const auto sum = [](const auto&... arrays) {
            return (... + (arrays.size() * sizeof(arrays[0])));
        };
        return sum(nodes, triangles, normals, uvs, colors, tangents, materials, originals,
                   vertex_sources, rig.vertices, rig.influences, rig.offsets, rig.parents);
    }

    // Returns false for the later copies of a triangle that the tree holds in several leaves.
    bool is_original(std::size_t triangle) const {
        return originals.empty() || originals[triangle] == triangle;
    }
};

// New vertices for a mesh that has a rig of one joint. A device refits the mesh's tree to them.
struct MovedVertices {
    std::vector<BoundVertex> vertices;  // They take the place of the rig's.
    Box bounds;
};

// Returns the `to_source` of a mesh with these bounds.
Affine own_coordinates(const Box& bounds);

// Sets `used_materials` and `material_extents` from the triangles.
void measure_materials(PreparedMesh& mesh);

// Builds a mesh's BVH. Faces with no area, or with a vertex that is not finite, are left out.
// Unless `source_faces` is null, it gets the face of each triangle.
//
// A mesh that will deform gives `shifts`, by which each vertex is moved while the tree is built.
// Its tree must then be refitted. It keeps its faces with no area, and has one leaf for each.
PreparedMesh prepare_mesh(const Mesh& mesh, std::vector<uint32_t>* source_faces = nullptr,
                          const std::vector<Double3>* shifts = nullptr);

}  // namespace raymill
