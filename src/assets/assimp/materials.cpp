#include "assets/assimp/materials.h"

#include <assimp/commonMetaData.h>

#include <set>

#include "assets/assimp/library.h"
#include "base/text.h"

namespace raymill::assimp {
namespace {

constexpr Double3 kWhite = {1, 1, 1};

// An input of one of the physically based materials that Maya and 3ds Max write into an FBX file.
// A key that starts with "$" is Assimp's. The others are the names of FBX properties.
struct PbrInput {
    Property property;
    const char* value;
    const char* map;
    const char* weight = "";      // multiplies the value or the map
    const char* map_switch = "";  // if this is 0, the map does not count
};

constexpr auto kPbrInputs = std::to_array<PbrInput>({
    // Maya's Standard Surface and Arnold's aiStandardSurface
    {Property::base_color, "Maya|baseColor", "Maya|baseColor", "Maya|base"},
    {Property::metallic, "Maya|metalness", "Maya|metalness"},
    {Property::roughness, "Maya|specularRoughness", "Maya|specularRoughness"},
    {Property::emission, "Maya|emissionColor", "Maya|emissionColor", "Maya|emission"},
    {Property::transmission, "Maya|transmission", "Maya|transmission"},
    {Property::opacity, "Maya|opacity", "Maya|opacity"},
    {Property::normal, "", "Maya|normalCamera"},
    // Maya's Stingray PBS
    {Property::base_color, "$clr.base", "Maya|TEX_color_map", "", "$mat.useColorMap"},
    {Property::metallic, "$mat.metallicFactor", "Maya|TEX_metallic_map", "", "$mat.useMetallicMap"},
    {Property::roughness, "", "Maya|TEX_roughness_map", "", "$mat.useRoughnessMap"},
    {Property::emission, "", "Maya|TEX_emissive_map", "$mat.emissiveIntensity",
     "$mat.useEmissiveMap"},
    {Property::normal, "", "Maya|TEX_normal_map", "", "Maya|use_normal_map"},
    // 3ds Max's Physical Material
    {Property::base_color, "3dsMax|Parameters|base_color", "3dsMax|Parameters|base_color_map",
     "3dsMax|Parameters|base_weight"},
    {Property::metallic, "3dsMax|Parameters|metalness", "3dsMax|Parameters|metalness_map"},
    {Property::roughness, "3dsMax|Parameters|roughness", "3dsMax|Parameters|roughness_map"},
    {Property::emission, "3dsMax|Parameters|emit_color", "3dsMax|Parameters|emit_color_map",
     "3dsMax|Parameters|emission"},
    {Property::opacity, "", "3dsMax|Parameters|cutout_map"},
    {Property::normal, "", "3dsMax|Parameters|bump_map"},
    // 3ds Max's two PBR materials
    {Property::base_color, "3dsMax|main|basecolor", "3dsMax|main|base_color_map"},
    {Property::metallic, "3dsMax|main|metalness", "3dsMax|main|metalness_map"},
    {Property::roughness, "3dsMax|main|roughness", "3dsMax|main|roughness_map"},
    {Property::roughness, "3dsMax|main|glossiness", "3dsMax|main|glossiness_map"},
    {Property::specular_color, "3dsMax|main|Specular", "3dsMax|main|specular_map"},
    {Property::emission, "3dsMax|main|emit_color", "3dsMax|main|emit_color_map"},
    {Property::normal, "", "3dsMax|main|norm_map", "3dsMax|main|bump_map_amt"},
});

PropertyKey key_of(const std::string& name) {
    return {name.starts_with('$') ? name : "$raw." + name};
}

}  // namespace

MaterialConverter::MaterialConverter(const aiScene& scene, MeshFormat format, FileSet& files,
                                     AssetContents& asset)
    : scene_(scene), format_(format), asset_(asset), textures_(scene, files, asset) {
    aiString generator;
    if (scene.mMetaData != nullptr && scene.mMetaData->Get(AI_METADATA_SOURCE_GENERATOR, generator))
        is_from_blender_ = to_string(generator).starts_with("Blender");
}

// The plain material is white under vertex colours, so it may be needed twice.
MaterialConverter::Converted MaterialConverter::convert(const aiMesh& mesh) {
    if (mesh.mMaterialIndex >= scene_.mNumMaterials)
        throw InputError("has a mesh whose material does not exist");
    Draft draft{MaterialProperties(*scene_.mMaterials[mesh.mMaterialIndex])};
    const std::string name = draft.source.text({AI_MATKEY_NAME}).value_or("");
    const bool is_plain =
        name == AI_DEFAULT_MATERIAL_NAME && !draft.source.find({AI_MATKEY_COLOR_EMISSIVE});
    const bool has_colors = mesh.HasVertexColors(0);
    const auto [entry, is_new] =
        converted_.try_emplace({mesh.mMaterialIndex, is_plain && has_colors});
    if (is_new) {
        draft.spec.name = name;
        if (is_plain) {
            draft.spec = plain_material(has_colors);
        } else {
            read_phong(draft);
            read_pbr(draft);
        }
        // FBX has no one-sided faces.
        draft.spec.double_sided = draft.source.number_or({AI_MATKEY_TWOSIDED}, 1) != 0;
        untextured_.push_back(draft.spec);
        for (const auto& [property, map] : draft.maps) {
            draft.spec[property].texture = textures_.read(draft.source, map.first, property);
            draft.spec.set(property, map.second);
        }
        entry->second = {static_cast<std::uint32_t>(asset_.materials.size()),
                         choose_uv_sets(draft.spec)};
        asset_.materials.push_back(std::move(draft.spec));
    }
    MaterialSpec& material = asset_.materials[entry->second.index];
    material.vertex_colors = material.vertex_colors || has_colors;
    // Assimp takes a DAE texture's set from the digits of its name, which some exporters start
    // at 1.
    const std::optional<TextureUse>& color = material[Property::base_color].texture;
    if (format_ == MeshFormat::dae && mesh.HasTextureCoords(1) && color && color->uv_set == 1) {
        asset_.warn("material " + excerpt(name) +
                    " was given a later UV set, by the number in the set's name; if its texture "
                    "looks wrong, export the file with one UV set");
    }
    return entry->second;
}

// In both formats a map replaces the colour or the number, and does not multiply it.
void MaterialConverter::read_phong(Draft& draft) const {
    const MaterialProperties& source = draft.source;
    MaterialSpec& spec = draft.spec;
    const auto use_map = [&](Property property, aiTextureType type, Double3 factor = kWhite) {
        const TextureKeys keys = TextureKeys::of_type(type);
        if (source.find(keys.file) != nullptr) draft.maps[property] = {keys, factor};
    };
    if (const auto diffuse = source.color({AI_MATKEY_COLOR_DIFFUSE}))
        spec.set(Property::base_color, *diffuse);
    use_map(Property::base_color, aiTextureType_DIFFUSE);
    spec.set(Property::opacity, source.number_or({AI_MATKEY_OPACITY}, 1));
    use_map(Property::opacity, aiTextureType_OPACITY);

    const Double3 emission = source.color({AI_MATKEY_COLOR_EMISSIVE}).value_or(Double3{});
    const double shading = source.number_or({AI_MATKEY_SHADING_MODEL}, aiShadingMode_Phong);
    if (shading == static_cast<int>(aiShadingMode_NoShading)) {
        spec.unlit = true;  // COLLADA's constant shading has only an emission.
        spec.set(Property::base_color, emission);
        return use_map(Property::base_color, aiTextureType_EMISSIVE);
    }
    spec.set(Property::emission, emission * source.number_or({AI_MATKEY_EMISSIVE_INTENSITY}, 1));
    use_map(Property::emission, aiTextureType_EMISSIVE, largest(emission) > 0 ? emission : kWhite);
    const Double3 bump_scale = kWhite * source.number_or({AI_MATKEY_BUMPSCALING}, 1);
    use_map(Property::normal, aiTextureType_HEIGHT, bump_scale);
    use_map(Property::normal, aiTextureType_NORMALS, is_from_blender_ ? bump_scale : kWhite);

    // Assimp gives an FBX material a roughness by Blender's rule. A DAE exponent counts like MTL's.
    const bool is_lambert = shading == static_cast<int>(aiShadingMode_Gouraud);
    if (format_ == MeshFormat::fbx) {
        spec.set(Property::roughness, source.number_or({AI_MATKEY_ROUGHNESS_FACTOR}, 0.5));
    } else if (!is_lambert) {
        const double exponent = std::max(source.number_or({AI_MATKEY_SHININESS}, 0), 0.0);
        spec.set(Property::roughness, 1 - std::sqrt(exponent / 1000));
    }
    const double strength = source.number_or({AI_MATKEY_SHININESS_STRENGTH}, 1);
    const Double3 highlight = source.color({AI_MATKEY_COLOR_SPECULAR}).value_or(Double3{});
    spec.set(Property::specular, is_lambert ? 0 : 2 * largest(highlight) * strength);
    if (const double index = source.number_or({AI_MATKEY_REFRACTI}, 1); index > 1)
        spec.ior = std::min(index, 5.0);

    // Blender writes its metallic value as the reflectivity, which other programs set for any
    // surface. In FBX, it writes a quarter of raymill's specular value as the highlight's strength.
    if (!is_from_blender_) return;
    spec.set(Property::metallic, source.number_or({AI_MATKEY_REFLECTIVITY}, 0));
    if (format_ == MeshFormat::fbx) spec.set(Property::specular, 4 * strength);
    use_map(Property::metallic, aiTextureType_METALNESS);
    use_map(Property::roughness, aiTextureType_SHININESS);
}

// These inputs take precedence over the Phong approximation that an exporter writes beside them.
void MaterialConverter::read_pbr(Draft& draft) {
    const MaterialProperties& source = draft.source;
    for (const PbrInput& input : kPbrInputs) {
        const double weight = source.number_or(key_of(input.weight), 1);
        if (const std::optional<Double3> value = source.color(key_of(input.value))) {
            draft.spec.set(input.property, *value * weight);
            if (input.property == Property::base_color) draft.spec.set(Property::specular, 1);
            // As in glTF's specular-glossiness material, the colour is the reflectance itself.
            if (input.property == Property::specular_color) draft.spec.ior = 0;
        }
        const TextureKeys keys = TextureKeys::of_fbx_property(input.map);
        if (source.find(keys.file) != nullptr && source.number_or(key_of(input.map_switch), 1) != 0)
            draft.maps[input.property] = {keys, kWhite * weight};
    }
    draft.spec.glossiness = source.number_or(key_of("3dsMax|main|useGlossiness"), 0) == 1 ||
                            source.number_or(key_of("3dsMax|Parameters|roughness_inv"), 0) == 1;
}

// A mesh holds two UV sets. A later set of the file takes the place of one that is not used.
std::array<unsigned, 2> MaterialConverter::choose_uv_sets(MaterialSpec& material) {
    std::set<unsigned> used;
    for (const MaterialSpec::Input& input : material.inputs) {
        if (input.texture) used.insert(input.texture->uv_set);
    }
    std::array<unsigned, 2> sets = {0, 1};
    if (!used.empty() && *used.rbegin() > 1) sets = {*used.begin(), *used.rbegin()};
    if (used.size() > 2) {
        asset_.warn("material " + excerpt(material.name) +
                    " uses more than two UV sets, so some of its textures use the first");
    }
    for (MaterialSpec::Input& input : material.inputs) {
        if (input.texture) input.texture->uv_set = input.texture->uv_set == sets[1] ? 1 : 0;
    }
    return sets;
}

void MaterialConverter::finish() {
    textures_.finish();
    for (std::size_t i = 0; i < asset_.materials.size(); ++i) {
        MaterialSpec& material = asset_.materials[i];
        // Where a map could not be read, the value that it replaced counts again.
        for (const Property property :
             {Property::base_color, Property::metallic, Property::roughness,
              Property::specular_color, Property::transmission}) {
            if (!material[property].texture) material[property] = untextured_[i][property];
        }
        // Scans often have their colour both in the vertices and in a texture.
        if (material[Property::base_color].texture) material.vertex_colors = false;
    }
    correct_inverted_opacity();
}

// Older exporters write transparency where the format asks for opacity. Solid surfaces are then
// invisible, and no surface is opaque.
void MaterialConverter::correct_inverted_opacity() {
    const auto any_has = [&](double opacity) {
        return std::ranges::any_of(untextured_, [&](const MaterialSpec& material) {
            return material[Property::opacity].factor.x == opacity;
        });
    };
    if (!any_has(0) || any_has(1)) return;
    bool has_changed = false;
    for (MaterialSpec& material : asset_.materials) {
        const double opacity = material[Property::opacity].factor.x;
        if (opacity == 1) continue;  // The material has a map in place of the number.
        material.set(Property::opacity, 1 - opacity);
        has_changed = true;
    }
    if (!has_changed) return;
    asset_.warn(
        "took the opacities for transparencies, as older exporters write them, because some "
        "materials would be invisible and none opaque; if that is wrong, set \"opacity\" in "
        "material_overrides",
        Remedy::set_opacity);
}

}  // namespace raymill::assimp
