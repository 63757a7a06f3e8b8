#include "scene/material_table.h"

#include "image/texture_file.h"
#include "loader/convert.h"

namespace raymill {
namespace {

// The job's images come first, and then the asset's.
struct Images {
    const std::vector<SharedImage>& of_scene;
    const std::vector<SharedImage>& of_asset;

    const SharedImage& operator[](std::size_t index) const {
        return index < of_scene.size() ? of_scene[index] : of_asset[index - of_scene.size()];
    }
};

Texture to_texture(const TextureUse& use, const ByteImage& image) {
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
    if (use.channel == TextureUse::kAlphaOrRed) texture.channel = has_transparency(image) ? 3 : 0;
    return texture;
}

Vec3 absorption_of(const MaterialSpec& spec) {
    const auto per_unit = [&](double color) {
        return std::min(-std::log(std::clamp(color, 1e-9, 1.0)) / spec.attenuation_distance, 1e30);
    };
    const Double3 color = spec.attenuation_color;
    return to_float({per_unit(color.x), per_unit(color.y), per_unit(color.z)});
}

void add_material(const MaterialSpec& spec, const ObjectDescription& object, const Images& images,
                  FlatScene& scene) {
    const auto color = [&](Property property) { return to_float(spec[property].factor); };
    const auto number = [&](Property property) { return color(property).x; };
    scene.materials.push_back(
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
        .first_texture = static_cast<uint32_t>(scene.textures.size()),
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
        scene.texture_images.push_back(images[use->image]);
        scene.textures.push_back(to_texture(*use, *images[use->image]));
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
    scene.material_details.push_back(detail);

    scene.has_cutouts = scene.has_cutouts || coverage.cull_back || coverage.alpha_cutoff != 0;
    scene.is_rich = scene.is_rich || scene.has_cutouts || coverage.textured != 0 ||
                    spec.vertex_colors || spec.glossiness || spec.unlit ||
                    detail.layers.clearcoat > 0 || largest(detail.layers.sheen_color) > 0 ||
                    largest(detail.absorption) > 0;
}

// A file's material in the job's terms.
MaterialSpec adopt(MaterialSpec spec, const ObjectDescription& object, std::size_t first_image,
                   double world_per_file_unit) {
    for (MaterialSpec::Input& input : spec.inputs) {
        if (input.texture) input.texture->image += static_cast<uint32_t>(first_image);
    }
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

}  // namespace

void add_materials(const ObjectDescription& object, const AssetContents& asset,
                   const std::vector<SharedImage>& scene_images, double world_per_file_unit,
                   FlatScene& scene) {
    for (const MaterialSpec& own : asset.materials) {
        MaterialSpec spec = object.material
                                ? *object.material
                                : adopt(own, object, scene_images.size(), world_per_file_unit);
        for (const MaterialEdit& edit : object.material_overrides) edit(spec);
        add_material(spec, object, {scene_images, asset.images}, scene);
    }
}

}  // namespace raymill
