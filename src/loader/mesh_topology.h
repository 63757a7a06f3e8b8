#pragma once

#include <span>

#include "kernels/gradient/geometry_sums.h"
#include "loader/prepared_mesh.h"

namespace raymill {

// Returns the vertices in the mesh's own coordinates. One that no triangle uses is at the origin.
std::vector<Vec3> vertex_positions(const PreparedMesh& mesh);

// How a mesh's triangles join, once the vertices at the same position are welded. Nothing here
// depends on the order of the mesh's tree.
class MeshTopology {
  public:
    using Points = std::span<const Vec3>;

    explicit MeshTopology(const PreparedMesh& mesh);

    // Has the first vertex at the position of each. That of an unused vertex is kUnused.
    const std::vector<uint32_t>& welds() const { return welds_; }
    static constexpr uint32_t kUnused = 0xffffffffu;

    // The other functions take new positions for the vertices.
    std::vector<EdgeSlot> edge_slots(Points positions) const;

    // These are the normals of add_smooth_normals. Vertices that shared a normal go on sharing it.
    std::vector<Vec3> smooth_normals(Points positions) const;

    // Takes the gradients of those normals back to the positions.
    void add_normal_gradients(Points positions, Points of_normals,
                              std::span<Vec3> of_positions) const;

  private:
    struct Wedges;

    struct Facet {
        std::array<uint32_t, 3> vertices;
        uint32_t triangle;
        Vec3 signs{1, 1, 1};  // with which it counts in each corner's normal
    };

    struct Edge {
        uint32_t from, to;
        EdgeSlot slot;
    };

    void find_edges(const PreparedMesh& mesh);
    void group_normals(const PreparedMesh& mesh, Points positions);
    std::vector<Vec3> normal_sums(Points positions) const;

    std::vector<Facet> facets_;
    std::vector<uint32_t> welds_;
    std::vector<uint32_t> normal_groups_;  // like `welds_`; kUnused where the shading is flat
    std::vector<Edge> edges_;
};

}  // namespace raymill
