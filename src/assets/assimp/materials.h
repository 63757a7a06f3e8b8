#pragma once

#include "assets/assimp/textures.h"
#include "model/mesh_formats.h"

namespace raymill::assimp {

// Converts the materials that an imported scene's meshes use.
class MaterialConverter {
  public:
    struct Converted {
        std::uint32_t index = 0;                   // among the asset's materials
        std::array<unsigned, 2> uv_sets = {0, 1};  // the file's sets that become the mesh's two
    };

    MaterialConverter(const aiScene& scene, MeshFormat format, FileSet& files,
                      AssetContents& asset);

    // Adds the mesh's material to the asset, on its first use.
    Converted convert(const aiMesh& mesh);

    // Decodes the textures. Call this once, after the last mesh.
    void finish();

  private:
    struct Draft {
        MaterialProperties source;
        MaterialSpec spec;  // has the file's numbers, and no textures yet

        // For each property, these are its map and the factor that goes with the map.
        std::map<Property, std::pair<TextureKeys, Double3>> maps;
    };

    void read_phong(Draft& draft) const;
    static void read_pbr(Draft& draft);
    std::array<unsigned, 2> choose_uv_sets(MaterialSpec& material);
    void correct_inverted_opacity();

    const aiScene& scene_;
    MeshFormat format_;
    bool is_from_blender_ = false;
    AssetContents& asset_;
    TextureReader textures_;
    std::map<std::pair<unsigned, bool>, Converted> converted_;
    std::vector<MaterialSpec> untextured_;  // has an entry for each of the asset's materials
};

}  // namespace raymill::assimp
