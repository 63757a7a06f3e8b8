#include "scene/material_table.h"

#include <map>
#include <set>

#include "assets/uv_transform.h"
#include "bvh/convert.h"
#include "kernels/material/bsdf.h"

namespace raymill {
namespace {

// An image that a block's materials may refer to.
struct BlockImage {
    SharedImage image;
    bool has_transparency = false;  // read only for kAlphaOrRed, which no mesh's own material keeps
    bool is_float = false;          // see LoadedTexture
};

// Returns the texture without its image.
Texture sampler_of(const TextureUse& use) {
    const UvMatrix matrix = uv_matrix_of(use);
    Texture texture{};
    texture.u_row = to_float({matrix.uu, matrix.uv, use.offset[0]});
    texture.v_row = to_float({matrix.vu, matrix.vv, use.offset[1]});
    texture.wrap_u = use.wrap_u;
    texture.wrap_v = use.wrap_v;
    texture.nearest = use.nearest;
    texture.uv_set = use.uv_set;
    return texture;
}

Texture to_texture(const TextureUse& use, const FloatArray& array) {
    Texture texture = sampler_of(use);
    texture.texels = reinterpret_cast<const uint8_t*>(array.rows);
    texture.width = array.width;
    texture.height = array.height;
    texture.is_float = true;
    return texture;
}

Texture to_texture(const TextureUse& use, const BlockImage& source) {
    Texture texture = sampler_of(use);
    texture.texels = source.image->values.data();
    texture.width = source.image->width;
    texture.height = source.image->height;
    texture.srgb = use.srgb || source.is_float;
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

// `tangents` is the texture transform that the mesh's tangents follow. Where a normal map has
// another, its directions are turned by the difference.
NormalMapAxes axes_of(const MaterialSpec::Input& map, const UvMatrix& tangents) {
    const UvMatrix own = tangent_matrix_of(map.texture);
    Double3 x = {1, 0, 0};
    double handedness = 1;
    if (own != tangents) {
        // The map's u grows along the first column of the inverse of its matrix. Tangent space has
        // its y against v.
        const double u = own.vv / own.determinant();
        const double v = -own.vu / own.determinant();
        x = normalize(
            Double3{tangents.uu * u + tangents.uv * v, -(tangents.vu * u + tangents.vv * v), 0});
        handedness = (own.determinant() > 0) == (tangents.determinant() > 0) ? 1 : -1;
    }
    if (map.texture && map.texture->is_green_down) handedness = -handedness;
    const Vec3 first = to_float(x * map.factor.x);
    const Vec3 second = to_float(Double3{-x.y, x.x, 0} * (handedness * map.factor.x));
    return {{first.x, first.y}, {second.x, second.y}};
}

bool is_fully_opaque(const MaterialSpec& spec) {
    const MaterialSpec::Input& opacity = spec[Property::opacity];
    return static_cast<float>(opacity.factor.x) == 1 && !opacity.texture &&
           !(spec.vertex_colors && spec.vertex_alpha) && spec.alpha_cutoff.value_or(0) <= 1;
}

bool is_solid_glass(const MaterialSpec& spec) {
    return spec[Property::transmission].factor.x > 0 && !spec.thin;
}

bool is_pane(const MaterialSpec& spec) {
    const MaterialSpec::Input& roughness = spec[Property::roughness];
    const bool may_be_smooth = roughness.texture || spec.glossiness ||
                               static_cast<float>(roughness.factor.x) < kSmoothRoughness;
    return spec[Property::transmission].factor.x > 0 && may_be_smooth &&
           (spec.thin || spec.transparent_shadows);
}

// A material for one slot of a mesh, with the object's settings and edits applied.
struct SlotMaterial {
    MaterialSpec spec;
    UvMatrix tangents;
    Culling culling = Culling::none;
    uint32_t part = 1, category = 0;

    // What the edits brought besides the spec.
    std::array<SharedArray, kProperties.size()> arrays;
    std::array<PropertyParameters, kProperties.size()> parameters;
    SharedArray color_array;
    uint32_t color_parameter = 0;

    void apply(const MaterialEdits& edits, uint32_t first_image) {
        edits.apply(spec, first_image);
        for (std::size_t i = 0; i < edits.inputs.size(); ++i) {
            const std::optional<InputEdit>& edit = edits.inputs[i];
            if (!edit) continue;
            if (!edit->keeps_factor) parameters[i].factor = edit->parameters.factor;
            if (edit->keeps_texture) continue;
            parameters[i].texture = edit->parameters.texture;
            arrays[i] = edit->array;
        }
        if (!edits.color_array) return;
        color_array = edits.color_array;
        color_parameter = edits.color_parameter;
        spec.vertex_colors = false;
    }
};

MaterialParameters parameters_of(const SlotMaterial& material, bool may_emit) {
    const auto of = [&](Property property) {
        return material.parameters[static_cast<std::size_t>(property)];
    };
    MaterialParameters own{
        .base_color = of(Property::base_color),
        .emission = may_emit ? of(Property::emission) : PropertyParameters{},
        .metallic = material.spec.unlit ? PropertyParameters{} : of(Property::metallic),
        .roughness = of(Property::roughness),
        .specular = of(Property::specular),
        .normal = of(Property::normal),
        .vertex_colors = material.color_parameter};
    own.any = own.vertex_colors != 0 ||
              std::ranges::any_of(material.parameters, &PropertyParameters::any);
    if (own.normal.any())
        own.unit_axes =
            axes_of({{1, 1, 1}, material.spec[Property::normal].texture}, material.tangents);
    return own;
}

Culling culling_of(const MaterialSpec& spec, const ObjectSettings& object, bool is_outline) {
    // A catcher seen from below would hide all that stands on it.
    if (object.shadow_catcher) return Culling::back;
    if (spec.double_sided || is_solid_glass(spec)) return Culling::none;
    if (is_outline) return Culling::outline;
    return object.cull_back_faces ? Culling::back : Culling::none;
}

// The two copies of a doubled face make one surface, so each copy emits, and stops rays, only at
// its front. Among opaque copies the front wins anyway, which spares their scenes the any-hit test.
void make_one_sided(SlotMaterial& slot, const PreparedAsset::MaterialUse& use, bool all_opaque) {
    slot.spec.double_sided = false;
    // A ray meets a front from either side, so it could enter solid glass but never leave it.
    if (!use.has_single_faces) slot.spec.thin = true;
    if (!all_opaque && slot.culling == Culling::none) slot.culling = Culling::back;
}

KernelFeatures features_of(const Material& base, const MaterialDetail& detail, bool emits) {
    const Coverage& coverage = detail.coverage;
    const bool varies = coverage.textured != 0 || coverage.alpha_cutoff != 0;
    const auto when = [](bool is_used, KernelFeatures feature) { return is_used ? feature : 0; };
    return when(!is_lambertian(base), feature::gloss) |
           when(varies || coverage.vertex_colors || detail.glossiness, feature::textures) |
           when((coverage.textured >> static_cast<uint32_t>(Property::normal) & 1) != 0,
                feature::normal_maps) |
           when(base.transmission > 0, feature::transmission) |
           when(detail.layers.clearcoat > 0 || largest(detail.layers.sheen_color) > 0,
                feature::layers) |
           when(detail.unlit || detail.shadow_catcher, feature::unshaded) |
           when(emits && varies, feature::textured_emitters) |
           when(largest(detail.absorption) > 0, feature::absorption) |
           when(coverage.culling != Culling::none || coverage.alpha_cutoff != 0, feature::cutouts);
}

void add_material(const SlotMaterial& material, const ObjectSettings& object,
                  const std::vector<BlockImage>& images, MaterialTable& table) {
    const MaterialSpec& spec = material.spec;
    const bool may_emit = !spec.unlit && !object.shadow_catcher;
    table.parameters.push_back(parameters_of(material, may_emit));
    const auto color = [&](Property property) { return to_float(spec[property].factor); };
    const auto number = [&](Property property) { return color(property).x; };
    table.bases.push_back({.base_color = color(Property::base_color),
                           .metallic = spec.unlit ? 0 : number(Property::metallic),
                           .emission = may_emit ? color(Property::emission) : Vec3{},
                           .roughness = number(Property::roughness),
                           .specular_color = color(Property::specular_color),
                           .specular = number(Property::specular),
                           .ior = static_cast<float>(spec.ior),
                           .transmission = number(Property::transmission),
                           .thin = spec.thin,
                           .double_sided = spec.double_sided});

    Coverage coverage{.first_texture = static_cast<uint32_t>(table.textures.size()),
                      .vertex_colors = spec.vertex_colors,
                      .culling = material.culling,
                      .opacity = number(Property::opacity),
                      .alpha_cutoff = is_fully_opaque(spec)
                                          ? 0
                                          : static_cast<float>(spec.alpha_cutoff.value_or(-1))};
    for (std::size_t slot = 0; slot < spec.inputs.size(); ++slot) {
        const std::optional<TextureUse>& use = spec.inputs[slot].texture;
        if (!use) continue;
        coverage.textured |= static_cast<uint16_t>(1u << slot);
        const SharedArray& array = table.texture_arrays.emplace_back(material.arrays[slot]);
        table.texture_images.push_back(array ? nullptr : images.at(use->image).image);
        table.textures.push_back(array ? to_texture(*use, *array)
                                       : to_texture(*use, images[use->image]));
    }
    if (material.color_array) {
        coverage.textured |= kHasColorArray;
        table.color_arrays.push_back(material.color_array);
    }
    MaterialDetail detail{coverage,
                          {color(Property::sheen_color), number(Property::sheen_roughness),
                           number(Property::clearcoat), number(Property::clearcoat_roughness)},
                          absorption_of(spec),
                          axes_of(spec[Property::normal], material.tangents),
                          axes_of(spec[Property::clearcoat_normal], material.tangents),
                          spec.glossiness,
                          spec.unlit,
                          object.shadow_catcher,
                          0,
                          material.color_array ? material.color_array->rows : nullptr,
                          material.part,
                          static_cast<uint16_t>(material.category),
                          may_emit && is_pane(spec)};
    table.has_panes = table.has_panes || detail.is_pane;
    table.has_solid_panes = table.has_solid_panes || (detail.is_pane && spec.transparent_shadows);

    // An emission of 0 that is a parameter may be sampled for its gradient.
    table.layout.emits.push_back(
        (largest(table.bases.back().emission) > 0 || table.parameters.back().emission.any()) &&
        material.culling != Culling::outline);
    const KernelFeatures features =
        features_of(table.bases.back(), detail, table.layout.emits.back());
    detail.shading_class = static_cast<uint8_t>(class_covering(features));
    table.details.push_back(detail);
    table.layout.cuts_out.push_back(uses(features, feature::cutouts));
    table.features |= features;
    table.shading_classes |= 1u << detail.shading_class;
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

// A ScenePart with its materials looked up.
struct BlockPart {
    uint32_t category = 0;
    const SceneMaterial* replacement = nullptr;
    std::vector<const SceneMaterial*> overrides;

    // NOLINTNEXTLINE(modernize-use-nullptr)
    auto operator<=>(const BlockPart&) const = default;
};

// All that a block of materials depends on.
struct BlockSource {
    const PreparedAsset* asset;
    const SceneMaterial* replacement;
    const SceneMaterial* overrides;
    std::vector<std::pair<std::string, const SceneMaterial*>> by_name;
    bool file_emission, shadow_catcher, cull_back_faces;
    double world_per_file_unit = 1;  // stays 1 unless some material absorbs
    std::vector<BlockPart> parts;

    // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 mistakes the comparisons with 0.
    auto operator<=>(const BlockSource&) const = default;
};

bool absorbs_in_file_units(const BlockSource& source) {
    if (source.replacement != nullptr) return false;
    if (source.overrides != nullptr && source.overrides->edits.attenuation_color) return true;
    for (const auto& entry : source.by_name) {
        if (entry.second->edits.attenuation_color) return true;
    }
    return std::ranges::any_of(source.asset->materials, [](const MaterialSpec& material) {
        return material.attenuation_color != Double3{1, 1, 1};
    });
}

std::vector<PreparedAsset::PartSlot> slots_of(const PreparedAsset& asset) {
    if (!asset.part_slots.empty()) return asset.part_slots;
    std::vector<PreparedAsset::PartSlot> slots(asset.materials.size() *
                                               (asset.has_doubled_faces ? 2 : 1));
    for (uint32_t i = 0; i < slots.size(); ++i) slots[i] = {0, i};
    return slots;
}

// Returns the number of distinct solid glasses in the block.
uint32_t add_block(const BlockSource& source, const ObjectSettings& settings,
                   const SlotMap<SceneTexture>& textures, MaterialTable& table) {
    const PreparedAsset& asset = *source.asset;
    std::vector<BlockImage> images;
    images.reserve(asset.images.size());
    for (const SharedImage& image : asset.images) images.push_back({image});
    std::map<const SceneMaterial*, uint32_t> first_images;
    const auto apply = [&](const SceneMaterial* material, SlotMaterial& slot) {
        if (material == nullptr) return;
        const auto [first, is_new] = first_images.try_emplace(material, images.size());
        slot.apply(material->edits, first->second);
        if (!is_new) return;
        for (const Handle<SceneTexture> handle : material->textures) {
            const std::shared_ptr<const LoadedTexture>& loaded = textures[handle].loaded;
            images.push_back(
                {{loaded, &loaded->image}, loaded->has_transparency, loaded->is_float});
        }
    };

    const std::vector<PreparedAsset::PartSlot> uses = slots_of(asset);
    const BlockPart unchanged;
    std::vector<SlotMaterial> slots;
    slots.reserve(uses.size());
    std::set<std::tuple<std::size_t, const SceneMaterial*, double>> solids;
    for (const PreparedAsset::PartSlot& use : uses) {
        const std::size_t index = use.material % asset.materials.size();
        const MaterialSpec& own = asset.materials[index];
        const BlockPart& part = source.parts.empty() ? unchanged : source.parts[use.part];
        SlotMaterial& slot = slots.emplace_back(SlotMaterial{
            .tangents = tangent_matrix_of(own), .part = use.part + 1, .category = part.category});
        const SceneMaterial* replacement =
            part.replacement != nullptr ? part.replacement : source.replacement;
        if (replacement == nullptr) slot.spec = adopt(own, settings, source.world_per_file_unit);
        apply(replacement, slot);
        apply(source.overrides, slot);
        for (const auto& [name, edits] : source.by_name) {
            if (name == own.name && replacement == nullptr) apply(edits, slot);
        }
        for (const SceneMaterial* edits : part.overrides) apply(edits, slot);
        slot.culling = culling_of(slot.spec, settings, asset.material_uses[index].is_outline);
        if (is_solid_glass(slot.spec)) solids.emplace(index, replacement, slot.spec.ior);
    }
    const bool all_opaque = std::ranges::all_of(
        slots, [](const SlotMaterial& slot) { return is_fully_opaque(slot.spec); });
    for (std::size_t i = 0; i < slots.size(); ++i) {
        if (uses[i].material >= asset.materials.size())
            make_one_sided(slots[i], asset.material_uses[uses[i].material - asset.materials.size()],
                           all_opaque);
        add_material(slots[i], settings, images, table);
    }
    return static_cast<uint32_t>(solids.size());
}

// The loader has warned of the file's own textures.
bool lacks_uvs_for_edits(const BlockSource& source) {
    const auto has_textures = [](const SceneMaterial* material) {
        return material != nullptr &&
               std::ranges::any_of(material->edits.inputs, [](const auto& edit) {
                   return edit && edit->texture && !edit->texture->is_box_projected;
               });
    };
    const auto has_part_textures = [&](const BlockPart& part) {
        return has_textures(part.replacement) || std::ranges::any_of(part.overrides, has_textures);
    };
    return (std::ranges::any_of(source.parts, has_part_textures) ||
            has_textures(source.replacement) || has_textures(source.overrides) ||
            std::ranges::any_of(source.by_name,
                                [&](const auto& entry) { return has_textures(entry.second); })) &&
           std::ranges::any_of(source.asset->parts, [](const PreparedAsset::Part& part) {
               return part.mesh->uvs.empty();
           });
}

}  // namespace

std::shared_ptr<const MaterialTable> build_material_table(std::span<const ResolvedObject> objects,
                                                          const SlotMap<SceneMaterial>& materials,
                                                          const SlotMap<SceneTexture>& textures) {
    const auto table = std::make_shared<MaterialTable>();
    const auto find = [&](const std::optional<Handle<SceneMaterial>>& handle) {
        return handle ? &materials[*handle] : nullptr;
    };
    struct Block {
        uint32_t first_material, solid_count;
    };
    std::map<BlockSource, Block> blocks;
    for (const ResolvedObject& each : objects) {
        const SceneObject& object = *each.object;
        BlockSource source{each.mesh->asset.get(),          find(object.material),
                           find(object.material_overrides), {},
                           object.settings.file_emission,   object.settings.shadow_catcher,
                           object.settings.cull_back_faces};
        for (const auto& [name, handle] : object.materials)
            source.by_name.emplace_back(name, &materials[handle]);
        for (const ScenePart& part : object.parts) {
            BlockPart& own =
                source.parts.emplace_back(BlockPart{part.category, find(part.material)});
            for (const Handle<SceneMaterial> handle : part.material_overrides)
                own.overrides.push_back(&materials[handle]);
        }
        if (absorbs_in_file_units(source)) {
            source.world_per_file_unit = each.world_per_file_unit();
            table->depends_on_scale = true;
        }
        const auto [block, is_new] =
            blocks.try_emplace(source, Block{static_cast<uint32_t>(table->bases.size()), 0});
        if (is_new)
            block->second.solid_count = add_block(source, object.settings, textures, *table);
        if (is_new && lacks_uvs_for_edits(source)) {
            table->warnings.push_back(
                "object \"" + object.name +
                "\" is given a texture, but its faces have no UVs, so they "
                "show one colour of it; export the mesh with UVs, or give the "
                "texture \"projection\": \"box\"");
        }
        table->layout.first_materials.push_back(block->second.first_material);
        table->solid_counts.push_back(block->second.solid_count);
    }
    return table;
}

}  // namespace raymill
