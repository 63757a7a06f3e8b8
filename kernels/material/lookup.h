// Evaluates a material at one point of a triangle, with its textures and vertex colours applied.
#pragma once

#include "kernels/geometry/instance.h"
#include "kernels/material/albedo_tables.h"
#include "kernels/material/material.h"
#include "kernels/material/texture.h"

namespace raymill {

struct Materials {
    const Material* bases;
    const MaterialDetail* details;
    const Texture* textures;
    const AlbedoTables* albedo_tables;
};

class MaterialLookup {
  public:
    RM_FUNCTION MaterialLookup(const Materials& materials, const Geometry& geometry,
                               const MeshPoint& point)
        : textures_(materials.textures),
          instance_(geometry.instances + point.instance),
          point_(point) {
        const Instance* instance = instance_;
        const uint32_t index = material_of(*instance, point.triangle);
        material_ = materials.bases + index;
        detail_ = materials.details + index;
        coverage_ = load_constant(&detail_->coverage);
        if (coverage_.textured != 0 && instance->uvs != nullptr)
            uvs_ = interpolate(instance->uvs, *instance, point);
        if (coverage_.vertex_colors && instance->colors != nullptr)
            color_ = interpolate(instance->colors, *instance, point);
    }

    // Returns the probability that a ray stops at this point.
    RM_FUNCTION float opacity() const {
        const float alpha = number(Property::opacity, coverage_.opacity) * color_.w;
        if (coverage_.alpha_cutoff < 0) return alpha;
        return alpha >= coverage_.alpha_cutoff ? 1 : 0;
    }

    RM_FUNCTION Vec3 emission() const { return color(Property::emission, material_->emission); }

    // The factor by which the texture scales the emission here.
    RM_FUNCTION Vec3 emission_texel() const { return color(Property::emission, splat(1)); }

    RM_FUNCTION Material base() const {
        Material m = load_constant(material_);
        m.base_color = color(Property::base_color, m.base_color) * vertex_color();
        m.emission = color(Property::emission, m.emission);
        m.specular_color = color(Property::specular_color, m.specular_color);
        m.metallic = number(Property::metallic, m.metallic);
        m.roughness = number(Property::roughness, m.roughness);
        m.specular = number(Property::specular, m.specular);
        m.transmission = number(Property::transmission, m.transmission);
        if (detail_->glossiness) m.roughness = 1 - m.roughness;
        return m;
    }

    RM_FUNCTION Layers layers() const {
        const Layers l = load_constant(&detail_->layers);
        return {color(Property::sheen_color, l.sheen_color),
                number(Property::sheen_roughness, l.sheen_roughness),
                number(Property::clearcoat, l.clearcoat),
                number(Property::clearcoat_roughness, l.clearcoat_roughness)};
    }

    RM_FUNCTION const MaterialDetail& detail() const { return *detail_; }

    // Returns the values that the textures multiply.
    RM_FUNCTION const Material& factors() const { return *material_; }

    RM_FUNCTION Vec3 vertex_color() const {
        if ((coverage_.textured & kHasColorArray) == 0) return color_.xyz;
        const Vec4* colors = detail_->color_array;
        const Vec3 first = load_constant(colors + vertex_source(0)).xyz;
        return first + (load_constant(colors + vertex_source(1)).xyz - first) * point_.weights.y +
               (load_constant(colors + vertex_source(2)).xyz - first) * point_.weights.z;
    }

    // Returns the row of one of the triangle's corners in MaterialDetail::color_array.
    RM_FUNCTION uint32_t vertex_source(uint32_t corner) const {
        return instance_
            ->vertex_sources[instance_->entry.triangles[point_.triangle].rows[corner].vertex];
    }

    RM_FUNCTION bool has(Property slot) const { return (coverage_.textured & bit(slot)) != 0; }

    // Returns a normal map's direction in tangent space. The slot must have a texture.
    RM_FUNCTION Vec3 tangent_normal(Property slot, const NormalMapAxes& axes) const {
        // A flat normal would be 127.5, which eight bits cannot hold. Every tool writes 128
        // instead.
        const Vec3 n = color(slot, splat(2)) - Vec3{256.0f / 255, 256.0f / 255, 1};
        return {n.x * axes.x.x + n.y * axes.y.x, n.x * axes.x.y + n.y * axes.y.y, n.z};
    }

    // The slot must have a texture.
    RM_FUNCTION Texture texture(Property slot) const {
        return load_constant(textures_ + coverage_.first_texture +
                             count_bits(coverage_.textured & (bit(slot) - 1)));
    }

    RM_FUNCTION Vec2 coordinates_in(const Texture& texture) const {
        const Vec3 uv =
            texture.uv_set == 0 ? Vec3{uvs_.xyz.x, uvs_.xyz.y, 1} : Vec3{uvs_.xyz.z, uvs_.w, 1};
        return {dot(texture.u_row, uv), dot(texture.v_row, uv)};
    }

    // These two return the factor times the slot's texture, if the slot has one.
    RM_FUNCTION Vec3 color(Property slot, Vec3 factor) const {
        return has(slot) ? factor * texel(texture(slot)).xyz : factor;
    }

    RM_FUNCTION float number(Property slot, float factor) const {
        if (!has(slot)) return factor;
        const Texture source = texture(slot);
        const Vec4 value = texel(source);
        return factor * (source.channel == 3 ? value.w : component(value.xyz, source.channel));
    }

  private:
    RM_FUNCTION static uint32_t bit(Property slot) { return 1u << static_cast<uint32_t>(slot); }

    RM_FUNCTION Vec4 texel(const Texture& texture) const {
        return fetch(texture, coordinates_in(texture));
    }

    const Texture* textures_;
    const Instance* instance_;
    MeshPoint point_;
    const Material* material_;
    const MaterialDetail* detail_;
    Coverage coverage_{};
    Vec4 uvs_{};
    Vec4 color_{{1, 1, 1}, 1};
};

}  // namespace raymill
