#include "assets/gltf/materials.h"

#include <fmt/core.h>

#include "assets/uv_transform.h"
#include "base/error.h"
#include "base/text.h"

namespace raymill::gltf {
namespace {

constexpr std::uint8_t kGreen = 1;
constexpr std::uint8_t kBlue = 2;
constexpr std::uint8_t kAlpha = 3;

// Returns the RGB part of a colour that has three or four numbers.
Double3 color_or(const Value& color, double fallback) {
    if (!color) return {fallback, fallback, fallback};
    return {color.at(0).number(), color.at(1).number(), color.at(2).number()};
}

Wrap wrap_mode(const Value& code) {
    const std::uint64_t value = code.natural_or(0);
    return value == 33071 ? Wrap::clamp : (value == 33648 ? Wrap::mirror : Wrap::repeat);
}

bool is_opaque(const Value& material) {
    const std::string mode = material["alphaMode"].text_or("OPAQUE");
    return mode != "MASK" && mode != "BLEND";
}

void discard_vertex_alpha(Primitive& geometry) {
    for (Float4& color : geometry.mesh.colors) color[3] = 1;
    for (MorphedAttribute& morph : geometry.morphs) {
        if (morph.kind != MorphedAttribute::Kind::color) continue;
        NumberTable rgb{3, {}};
        for (std::size_t i = 0; i < morph.base.rows(); ++i)
            rgb.values.insert(rgb.values.end(), morph.base.row(i), morph.base.row(i) + 3);
        morph.base = std::move(rgb);
    }
}

}  // namespace

UvSets MaterialReader::uv_sets_for(const Value& primitive) const {
    if (!primitive["material"]) return {0, 1};
    return choose_uv_sets(uv_sets_named_by(document_.follow(primitive["material"], "materials")));
}

void MaterialReader::assign(const Value& primitive, Primitive& geometry) {
    Mesh& mesh = geometry.mesh;
    const bool colored = !mesh.colors.empty();
    const Value material = primitive["material"]
                               ? document_.follow(primitive["material"], "materials")
                               : Value(nullptr, colored ? "white" : "grey");
    const auto [entry, is_new] = indices_.try_emplace(material.path(), asset_.materials.size());
    if (is_new) asset_.materials.push_back(material ? read(material) : plain_material(colored));
    mesh.materials.assign(mesh.faces.size(), entry->second);

    MaterialSpec& spec = asset_.materials[entry->second];
    if (is_opaque(material)) discard_vertex_alpha(geometry);
    spec.vertex_colors = spec.vertex_colors || colored;
    spec.vertex_alpha = spec.vertex_alpha || mesh.has_vertex_alpha();
    if (material) check_attributes(primitive, material, mesh);
}

void MaterialReader::check_attributes(const Value& primitive, const Value& material,
                                      const Mesh& mesh) {
    if (mesh.uvs.empty()) return;  // Every format gets its warning for this later.
    for (const std::uint64_t set : uv_sets_named_by(material)) {
        const std::string name = fmt::format("TEXCOORD_{}", set);
        if (primitive["attributes"][name.c_str()]) continue;
        asset_.warn(
            fmt::format("{} has a texture for {}, which its mesh lacks, so another UV set "
                        "is used; export the mesh with all its UV sets",
                        material.path(), name));
    }
    if (!mesh.tangents.empty() &&
        tangent_matrix_of(asset_.materials[indices_[material.path()]]) != UvMatrix{}) {
        asset_.warn(
            material.path() +
            " turns or mirrors its normal map, but the mesh's own tangents are used as they "
            "are; if the bumps are lit from the wrong side, export it without tangents");
    }
}

MaterialSpec MaterialReader::read(const Value& material) {
    uv_sets_ = choose_uv_sets(uv_sets_named_by(material));
    MaterialSpec spec;
    spec.name = material["name"].text_or(material.path().c_str());
    spec.double_sided = material["doubleSided"].is_true();
    spec.unlit = static_cast<bool>(material.extension("KHR_materials_unlit"));
    const Value older = material.extension("KHR_materials_pbrSpecularGlossiness");
    if (older) {
        read_specular_glossiness(older, spec);
    } else {
        read_metallic_roughness(material, spec);
    }

    if (!is_opaque(material)) {
        const Value color =
            older ? older["diffuseFactor"] : material["pbrMetallicRoughness"]["baseColorFactor"];
        spec.set(Property::opacity, color.at(3).number_or(1));
        auto& texture = spec[Property::opacity].texture = spec[Property::base_color].texture;
        if (texture) texture->channel = kAlpha;
        if (material["alphaMode"].text() == "MASK")
            spec.alpha_cutoff = std::max(material["alphaCutoff"].number_or(0.5), 0.0);
    }
    spec.set(Property::normal, material["normalTexture"]["scale"].number_or(1));
    spec[Property::normal].texture = read_texture(material["normalTexture"], Property::normal, 0);
    read_input(material, "emissive", Property::emission, 0, spec);
    read_extensions(material, spec);
    return spec;
}

void MaterialReader::read_metallic_roughness(const Value& material, MaterialSpec& spec) {
    const Value core = material["pbrMetallicRoughness"];
    read_input(core, "baseColor", Property::base_color, 1, spec);
    spec.set(Property::metallic, core["metallicFactor"].number_or(1));
    spec.set(Property::roughness, core["roughnessFactor"].number_or(1));
    spec[Property::metallic].texture =
        read_texture(core["metallicRoughnessTexture"], Property::metallic, kBlue);
    spec[Property::roughness].texture =
        read_texture(core["metallicRoughnessTexture"], Property::roughness, kGreen);

    const double ior = material.extension("KHR_materials_ior")["ior"].number_or(1.5);
    spec.ior = ior == 0 ? 0 : std::clamp(ior, 1.0, 1e4);
    const Value specular = material.extension("KHR_materials_specular");
    read_input(specular, "specular", Property::specular, 1, spec, kAlpha);
    read_input(specular, "specularColor", Property::specular_color, 1, spec);
}

// A specular-glossiness material becomes a dielectric whose reflectance at normal incidence is the
// specular colour, as KHR_materials_specular describes.
void MaterialReader::read_specular_glossiness(const Value& extension, MaterialSpec& spec) {
    const Value texture = extension["specularGlossinessTexture"];
    read_input(extension, "diffuse", Property::base_color, 1, spec);
    spec.ior = 0;
    spec.set(Property::specular_color, color_or(extension["specularFactor"], 1));
    spec[Property::specular_color].texture = read_texture(texture, Property::specular_color, 0);
    spec.glossiness = true;
    spec.set(Property::roughness, extension["glossinessFactor"].number_or(1));
    spec[Property::roughness].texture = read_texture(texture, Property::roughness, kAlpha);
}

void MaterialReader::read_extensions(const Value& material, MaterialSpec& spec) {
    const double strength =
        material.extension("KHR_materials_emissive_strength")["emissiveStrength"].number_or(1);
    spec.set(Property::emission, spec[Property::emission].factor * strength);

    if (const Value transmission = material.extension("KHR_materials_transmission")) {
        read_input(transmission, "transmission", Property::transmission, 0, spec);
        // A thickness only says that there is a volume: the rays measure the true distance.
        const Value volume = material.extension("KHR_materials_volume");
        spec.thin = !(volume["thicknessFactor"].number_or(0) > 0);
        if (volume["attenuationDistance"].number_or(0) > 0) {
            spec.attenuation_distance = volume["attenuationDistance"].number();
            spec.attenuation_color = color_or(volume["attenuationColor"], 1);
        }
    }
    if (const Value coat = material.extension("KHR_materials_clearcoat")) {
        read_input(coat, "clearcoat", Property::clearcoat, 0, spec);
        read_input(coat, "clearcoatRoughness", Property::clearcoat_roughness, 0, spec, kGreen);
        spec.set(Property::clearcoat_normal, coat["clearcoatNormalTexture"]["scale"].number_or(1));
        spec[Property::clearcoat_normal].texture =
            read_texture(coat["clearcoatNormalTexture"], Property::clearcoat_normal, 0);
    }
    if (const Value sheen = material.extension("KHR_materials_sheen")) {
        read_input(sheen, "sheenColor", Property::sheen_color, 0, spec);
        read_input(sheen, "sheenRoughness", Property::sheen_roughness, 0, spec, kAlpha);
    }
}

void MaterialReader::read_input(const Value& owner, const std::string& stem, Property property,
                                double fallback, MaterialSpec& spec, std::uint8_t channel) {
    const Value factor = owner[(stem + "Factor").c_str()];
    if (info_of(property).kind == PropertyInfo::Kind::color) {
        spec.set(property, color_or(factor, fallback));
    } else {
        spec.set(property, factor.number_or(fallback));
    }
    spec[property].texture = read_texture(owner[(stem + "Texture").c_str()], property, channel);
}

std::optional<TextureUse> MaterialReader::read_texture(const Value& info, Property property,
                                                       std::uint8_t channel) {
    if (!info) return std::nullopt;
    const Value texture = document_.follow(info["index"], "textures");
    const Value webp = texture.extension("EXT_texture_webp")["source"];
    const Value sampler =
        texture["sampler"] ? document_.follow(texture["sampler"], "samplers") : Value(nullptr);
    const Value transform = info.extension("KHR_texture_transform");
    const std::uint64_t uv_set = uv_set_of(info);
    if (std::ranges::count(uv_sets_, uv_set) == 0) {
        asset_.warn("only two UV sets are read for a material, so " + info.path() +
                    " uses the first; bake its textures to two sets");
    }

    const auto no_source = [&]() -> std::string {
        throw InputError(texture.path() + " has no image that raymill can read");
    };
    return TextureUse{.image = webp || texture["source"]
                                   ? read_image(webp ? webp : texture["source"])
                                   : images_.add(texture.path(), no_source),
                      .channel = channel,
                      .uv_set = static_cast<std::uint8_t>(uv_set == uv_sets_[1] ? 1 : 0),
                      .srgb = info_of(property).kind == PropertyInfo::Kind::color,
                      .nearest = sampler["magFilter"].natural_or(0) == 9728,
                      .wrap_u = wrap_mode(sampler["wrapS"]),
                      .wrap_v = wrap_mode(sampler["wrapT"]),
                      .scale = transform["scale"].numbers_or<2>({1, 1}),
                      .rotation_radians = transform["rotation"].number_or(0),
                      .offset = transform["offset"].numbers_or<2>({0, 0})};
}

std::uint32_t MaterialReader::read_image(const Value& reference) {
    const Value image = document_.follow(reference, "images");
    // A broken buffer view is an error in the file itself, and not merely a lost texture.
    if (!image["uri"]) return images_.add_view(image.path(), document_.view(image["bufferView"]));
    const std::string uri = image["uri"].text();
    return images_.add(uri.starts_with("data:") ? image.path() : uri,
                       [&] { return document_.read_uri(uri); });
}

}  // namespace raymill::gltf
