#include "scene/material_table.h"

#include <map>

#include "bvh/convert.h"

namespace raymill {
namespace {

// An image that a block's materials may refer to.
struct BlockImage {
    SharedImage image;
    bool has_transparency = false;  // read only for kAlphaOrRed, which no mesh's own material keeps
};

Texture to_texture(const TextureUse& use, const BlockImage& source) {
    const ByteImage& image = *source.image;
    const double cosine = std::cos(use.rotation_radians);
    const double sine = std::sin(use.rotation_radians);
    Texture texture{};
    texture.texels = image.values.data();
    texture.width = image.width;
    texture.height = image.height;
    texture.u_row = to_float({cosine * use.scale[0], sine * use.scale[1], use.offset[0]});
    texture.v_row = to_float({-sine * use.scale[0], cosine * use.scale[1], use.offset[1]});
    texture.wrap_u = use.wrap_u;
    texture.wrap_v = use.wrap_v;
    texture.nearest = use.nearest;
    texture.srgb = use.srgb;
    texture.uv_set = use.uv_set;
    texture.channel = use.channel;
    if (use.channel == TextureUse::kAlphaOrRed) texture.channel = source.has_transparency ? 3 : 0;
    return texture;
}

Vec3 absorption_of(const MaterialSpec& spec) {
    const auto per_unit = [&](double color) {
        return std::min(-std::log(std::clamp(color, 1e-9, 1.0)) / spec.attenuation_distance, 1e30);
    };
    const Double3 color = spec.attenuation_color;
    return to_float({per_unit(color.x), per_unit(color.y), per_unit(color.z)});
}

void add_material(const MaterialSpec& spec, const ObjectSettings& object,
                  const std::vector<BlockImage>& images, MaterialTable& table) {
    const auto color = [&](Property property) { return to_float(spec[property].factor); };
    const auto number = [&](Property property) { return color(property).x; };
    table.bases.push_back(
        {.base_color = color(Property::base_color),
         .metallic = number(Property::metallic),
         .emission = spec.unlit || object.shadow_catcher ? Vec3{} : color(Property::emission),
         .roughness = number(Property::roughness),
         .specular_color = color(Property::specular_color),
         .specular = number(Property::specular),
         .ior = static_cast<float>(spec.ior),
         .transmission = number(Property::transmission),
         .thin = spec.thin,
         .double_sided = spec.double_sided});

    const bool opaque = number(Property::opacity) == 1 && !spec[Property::opacity].texture &&
                        !(spec.vertex_colors && spec.vertex_alpha) &&
                        spec.alpha_cutoff.value_or(0) <= 1;
    const bool solid = number(Property::transmission) > 0 && !spec.thin;
    Coverage coverage{
        .first_texture = static_cast<uint32_t>(table.textures.size()),
        .vertex_colors = spec.vertex_colors,
        // A catcher seen from below would hide all that stands on it.
        .cull_back =
            object.shadow_catcher || (object.cull_back_faces && !spec.double_sided && !solid),
        .opacity = number(Property::opacity),
        .alpha_cutoff = opaque ? 0 : static_cast<float>(spec.alpha_cutoff.value_or(-1))};
    for (std::size_t slot = 0; slot < spec.inputs.size(); ++slot) {
        const std::optional<TextureUse>& use = spec.inputs[slot].texture;
        if (!use) continue;
        coverage.textured |= static_cast<uint16_t>(1u << slot);
        table.texture_images.push_back(images.at(use->image).image);
        table.textures.push_back(to_texture(*use, images[use->image]));
    }
    const MaterialDetail detail{
        coverage,
        {color(Property::sheen_color), number(Property::sheen_roughness),
         number(Property::clearcoat), number(Property::clearcoat_roughness)},
        absorption_of(spec),
        number(Property::normal),
        number(Property::clearcoat_normal),
        spec.glossiness,
        spec.unlit,
        object.shadow_catcher};
    table.details.push_back(detail);

    table.layout.emits.push_back(largest(table.bases.back().emission) > 0);
    table.has_cutouts = table.has_cutouts || coverage.cull_back || coverage.alpha_cutoff != 0;
    table.is_rich = table.is_rich || table.has_cutouts || coverage.textured != 0 ||
                    spec.vertex_colors || spec.glossiness || spec.unlit ||
                    detail.layers.clearcoat > 0 || largest(detail.layers.sheen_color) > 0 ||
                    largest(detail.absorption) > 0;
}

// Converts a mesh's own material to the world's units, and applies the object's settings.
MaterialSpec adopt(MaterialSpec spec, const ObjectSettings& object, double world_per_file_unit) {
    spec.attenuation_distance *= world_per_file_unit;
    if (!object.file_emission) {
        spec[Property::emission] = {};
        if (spec.unlit) {  // its colour becomes that of a matt surface
            spec[Property::specular] = spec[Property::metallic] = {};
            spec.unlit = false;
        }
    }
    return spec;
}

// All that a block of materials depends on.
struct BlockSource {
    const PreparedAsset* asset;
    const SceneMaterial* replacement;
    const SceneMaterial* overrides;
    bool file_emission, shadow_catcher, cull_back_faces;
    double world_per_file_unit = 1;  // stays 1 unless some material absorbs

    // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 mistakes the comparisons with 0.
    auto operator<=>(const BlockSource&) const = default;
};

bool absorbs_in_file_units(const BlockSource& source) {
    if (source.replacement != nullptr) return false;
    if (source.overrides != nullptr && source.overrides->edits.attenuation_color) return true;
    return std::ranges::any_of(source.asset->materials, [](const MaterialSpec& material) {
        return material.attenuation_color != Double3{1, 1, 1};
    });
}

void add_block(const BlockSource& source, const ObjectSettings& settings,
               const SlotMap<SceneTexture>& textures, MaterialTable& table) {
    std::vector<BlockImage> images;
    images.reserve(source.asset->images.size());
    for (const SharedImage& image : source.asset->images) images.push_back({image});
    const auto add_images = [&](const SceneMaterial* material) {
        const auto first = static_cast<uint32_t>(images.size());
        if (material == nullptr) return first;
        for (const Handle<SceneTexture> handle : material->textures) {
            const std::shared_ptr<const LoadedTexture>& loaded = textures[handle].loaded;
            images.push_back({{loaded, &loaded->image}, loaded->has_transparency});
        }
        return first;
    };
    const uint32_t first_of_replacement = add_images(source.replacement);
    const uint32_t first_of_overrides = add_images(source.overrides);

    for (const MaterialSpec& own : source.asset->materials) {
        MaterialSpec spec;
        if (source.replacement != nullptr) {
            source.replacement->edits.apply(spec, first_of_replacement);
        } else {
            spec = adopt(own, settings, source.world_per_file_unit);
        }
        if (source.overrides != nullptr) source.overrides->edits.apply(spec, first_of_overrides);
        add_material(spec, settings, images, table);
    }
}

}  // namespace

std::shared_ptr<const MaterialTable> build_material_table(std::span<const ResolvedObject> objects,
                                                          const SlotMap<SceneMaterial>& materials,
                                                          const SlotMap<SceneTexture>& textures) {
    const auto table = std::make_shared<MaterialTable>();
    const auto find = [&](const std::optional<Handle<SceneMaterial>>& handle) {
        return handle ? &materials[*handle] : nullptr;
    };
    std::map<BlockSource, uint32_t> blocks;
    for (const ResolvedObject& each : objects) {
        const SceneObject& object = *each.object;
        BlockSource source{each.mesh->asset.get(),          find(object.material),
                           find(object.material_overrides), object.settings.file_emission,
                           object.settings.shadow_catcher,  object.settings.cull_back_faces};
        if (absorbs_in_file_units(source)) {
            source.world_per_file_unit = each.world_per_file_unit();
            table->depends_on_scale = true;
        }
        const auto [block, is_new] =
            blocks.try_emplace(source, static_cast<uint32_t>(table->bases.size()));
        if (is_new) add_block(source, object.settings, textures, *table);
        table->layout.first_materials.push_back(block->second);
    }
    return table;
}

}  // namespace raymill
