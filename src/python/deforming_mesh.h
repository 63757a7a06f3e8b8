#pragma once

#include "loader/mesh_topology.h"
#include "loader/prepared_asset.h"

namespace raymill {

// A mesh that takes new vertices without building a new tree.
class DeformingMesh {
  public:
    // The asset must have been prepared to deform, and pass can_deform.
    explicit DeformingMesh(PreparedAsset asset);

    // Returns false if something that was made from the vertices would have to be made again.
    static bool can_deform(const PreparedAsset& asset);

    // `rows` has three numbers for each of the caller's vertices. With `must_suit`, this returns
    // null if vertices that were welded have parted, or if refitting would spoil the tree.
    std::shared_ptr<const PreparedAsset> with_vertices(std::span<const float> rows,
                                                       bool must_suit) const;

    const std::shared_ptr<const PreparedMesh>& mesh() const { return asset_.parts[0].mesh; }
    const std::shared_ptr<const MeshTopology>& topology() const { return topology_; }

  private:
    std::vector<double> spreads_of(std::span<const Vec3> positions) const;

    PreparedAsset asset_;
    std::shared_ptr<const MeshTopology> topology_;
    std::vector<double> first_spreads_;
};

}  // namespace raymill
