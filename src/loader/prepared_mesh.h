#pragma once

#include <vector>

#include "assets/invisible_faces.h"
#include "assets/mesh.h"
#include "kernels/geometry/instance.h"

namespace raymill {

// How much of a mesh has one material.
struct MaterialExtent {
    double area = 0;
    std::size_t faces = 0;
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

    std::size_t bytes() const {
        const auto sum = [](const auto&... arrays) {
            return (... + (arrays.size() * sizeof(arrays[0])));
        };
        return sum(nodes, triangles, normals, uvs, colors, tangents, materials, originals,
                   vertex_sources);
    }

    // Returns false for the later copies of a triangle that the tree holds in several leaves.
    bool is_original(std::size_t triangle) const {
        return originals.empty() || originals[triangle] == triangle;
    }
};

// Sets `used_materials` and `material_extents` from the triangles.
void measure_materials(PreparedMesh& mesh);

// Builds a mesh's BVH. Faces with no area, or with a vertex that is not finite, are left out.
// Unless `source_faces` is null, it gets the face of each triangle.
PreparedMesh prepare_mesh(const Mesh& mesh, std::vector<uint32_t>* source_faces = nullptr);

}  // namespace raymill
