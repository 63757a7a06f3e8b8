#include "assets/assimp/textures.h"

#include <fmt/core.h>

#include "assets/ambiguous_images.h"
#include "assets/assimp/library.h"
#include "base/text.h"

namespace raymill::assimp {
namespace {

Wrap wrap_of(double mode) {
    if (mode == static_cast<int>(aiTextureMapMode_Clamp)) return Wrap::clamp;
    return mode == static_cast<int>(aiTextureMapMode_Mirror) ? Wrap::mirror : Wrap::repeat;
}

std::string lowercase_file_name(const std::string& path) {
    return lowercase(path.substr(path.find_last_of("/\\") + 1));
}

}  // namespace

TextureKeys TextureKeys::of_type(aiTextureType type) {
    return {{AI_MATKEY_TEXTURE(type, 0)},
            {AI_MATKEY_UVTRANSFORM(type, 0)},
            {AI_MATKEY_UVWSRC(type, 0)},
            {AI_MATKEY_MAPPINGMODE_U(type, 0)},
            {AI_MATKEY_MAPPINGMODE_V(type, 0)}};
}

TextureKeys TextureKeys::of_fbx_property(const std::string& name) {
    const auto key = [&](const char* part) {
        return PropertyKey{"$raw." + name + part, aiTextureType_UNKNOWN};
    };
    return {key("|file"), key("|uvtrafo"), key("|uvwsrc"), {}, {}};
}

std::optional<TextureUse> TextureReader::read(const MaterialProperties& material,
                                              const TextureKeys& keys, Property property) {
    const std::optional<std::string> file = material.text(keys.file);
    if (!file) return std::nullopt;
    const double uv_set = material.number_or(keys.uv_set, 0);
    TextureUse use{
        .image = add_image(*file),
        .channel = property == Property::opacity ? TextureUse::kAlphaOrRed : std::uint8_t{0},
        .uv_set = static_cast<std::uint8_t>(
            uv_set > 0 && uv_set < AI_MAX_NUMBER_OF_TEXTURECOORDS ? uv_set : 0),
        .srgb = info_of(property).kind == PropertyInfo::Kind::color,
        .wrap_u = wrap_of(material.number_or(keys.wrap_u, aiTextureMapMode_Wrap)),
        .wrap_v = wrap_of(material.number_or(keys.wrap_v, aiTextureMapMode_Wrap))};

    // The numbers are a translation, a scale and a rotation, for a v that runs upwards.
    const std::vector<double> transform = material.numbers(keys.uv_transform);
    if (transform.size() < 5) return use;
    use.scale = {transform[2], transform[3]};
    use.offset = {transform[0], 1 - transform[3] - transform[1]};
    if (transform[4] != 0) {
        asset_.warn("ignored the rotation of a texture of material " +
                    excerpt(material.text({AI_MATKEY_NAME}).value_or("")) +
                    ", because exporters disagree about its centre; apply it to the UVs, or export "
                    "the file as glTF");
    }
    return use;
}

// "*3" names the fourth embedded image. An FBX file may also embed an image for one texture, and
// give only its file name for the others.
std::optional<std::size_t> TextureReader::find_embedded(const std::string& name) const {
    if (name.starts_with('*')) {
        const auto index = parse_number<std::size_t>(name.substr(1));
        return index && *index < scene_.mNumTextures ? index : std::nullopt;
    }
    std::optional<std::size_t> found;
    for (std::size_t i = 0; i < scene_.mNumTextures && !name.empty(); ++i) {
        const std::string embedded = to_string(scene_.mTextures[i]->mFilename);
        if (embedded == name) return i;
        if (!found && lowercase_file_name(embedded) == lowercase_file_name(name)) found = i;
    }
    return found;
}

std::uint32_t TextureReader::add_image(const std::string& name) {
    if (const std::optional<std::size_t> index = find_embedded(name)) {
        // FBX embeds whole image files, and `mWidth` is then the number of bytes.
        const aiTexture& texture = *scene_.mTextures[*index];
        return images_.add_view(fmt::format("embedded image {}", *index),
                                {reinterpret_cast<const char*>(texture.pcData), texture.mWidth});
    }
    if (!name.empty()) return images_.add_file(name);
    return images_.add("reference", []() -> std::string {
        throw InputError("without a file name cannot be read");
    });
}

void TextureReader::finish() {
    images_.decode_into(asset_);
    AmbiguousImages ambiguous(asset_);
    for (MaterialSpec& material : asset_.materials) ambiguous.interpret(material);
}

}  // namespace raymill::assimp
