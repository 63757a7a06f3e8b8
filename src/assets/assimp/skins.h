#pragma once

#include <assimp/mesh.h>

#include <map>

#include "assets/asset.h"

namespace raymill::assimp {

// Gives an asset the skins of imported meshes. The asset must already have all its nodes.
class SkinConverter {
  public:
    explicit SkinConverter(Asset& asset);

    // Adds a skin and a deformer for the asset's mesh `mesh`, which was made from `source` and
    // which the file attaches to `node`.
    void add(const aiMesh& source, std::uint32_t mesh, std::uint32_t node);

  private:
    std::optional<std::uint32_t> find_joint(const std::string& name);
    Affine geometric_transform(std::uint32_t node) const;

    Asset& asset_;
    std::multimap<std::string, std::uint32_t> nodes_;  // indexed by name
};

}  // namespace raymill::assimp
