#pragma once

#include <assimp/scene.h>

#include "assets/assimp/properties.h"
#include "assets/image_set.h"

namespace raymill::assimp {

// The properties of a material that describe one of its textures.
struct TextureKeys {
    PropertyKey file, uv_transform, uv_set, wrap_u, wrap_v;

    // Returns the keys of one of Assimp's own kinds of texture.
    static TextureKeys of_type(aiTextureType type);

    // Returns the keys of the texture that an FBX file connects to a property of this name.
    static TextureKeys of_fbx_property(const std::string& name);
};

// Finds the images of an imported scene, within the file or beside it.
class TextureReader {
  public:
    TextureReader(const aiScene& scene, FileSet& files, AssetContents& asset)
        : scene_(scene), asset_(asset), images_(files) {}

    // Returns nothing if the material has no such texture. The result's `uv_set` is an index among
    // all the sets of the file's mesh.
    std::optional<TextureUse> read(const MaterialProperties& material, const TextureKeys& keys,
                                   Property property);

    // Decodes the images into the asset. Neither format says whether a bump map holds heights or
    // normals, nor what a colour map's alpha is, so those are judged as for an MTL file.
    void finish();

  private:
    std::uint32_t add_image(const std::string& name);
    std::optional<std::size_t> find_embedded(const std::string& name) const;

    const aiScene& scene_;
    AssetContents& asset_;
    ImageSet images_;
};

}  // namespace raymill::assimp
