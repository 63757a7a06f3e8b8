#pragma once

#include "assets/gltf/document.h"
#include "assets/gltf/primitive.h"
#include "assets/image_set.h"

namespace raymill::gltf {

// Reads the materials that primitives use, and no others, into an asset.
class MaterialReader {
  public:
    MaterialReader(Document& document, FileSet& files, AssetContents& asset)
        : document_(document), images_(files), asset_(asset) {}

    // Returns the UV sets that the primitive's material needs.
    UvSets uv_sets_for(const Value& primitive) const;

    // Gives the geometry the primitive's material. An opaque material discards the vertices' alpha.
    void assign(const Value& primitive, Primitive& geometry);

    // Decodes the images.
    void finish() { images_.decode_into(asset_); }

  private:
    MaterialSpec read(const Value& material);
    void check_attributes(const Value& primitive, const Value& material, const Mesh& mesh);
    void read_metallic_roughness(const Value& material, MaterialSpec& spec);
    void read_specular_glossiness(const Value& extension, MaterialSpec& spec);
    void read_extensions(const Value& material, MaterialSpec& spec);
    std::optional<TextureUse> read_texture(const Value& info, Property property,
                                           std::uint8_t channel);
    std::uint32_t read_image(const Value& reference);

    // Sets a property from `owner`'s keys `stem` + "Factor" and `stem` + "Texture".
    void read_input(const Value& owner, const std::string& stem, Property property, double fallback,
                    MaterialSpec& spec, std::uint8_t channel = 0);

    Document& document_;
    ImageSet images_;
    AssetContents& asset_;
    std::map<std::string, std::uint32_t> indices_;  // indexed by the material's JSON path
    UvSets uv_sets_ = {0, 1};                       // of the material that is being read
};

}  // namespace raymill::gltf
