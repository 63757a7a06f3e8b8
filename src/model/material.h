// A material as a job or a mesh file states it. docs/materials.md explains each property.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/affine.h"
#include "kernels/enums.h"
#include "kernels/gradient/parameters.h"
#include "model/float_array.h"

namespace raymill {

struct PropertyInfo {
    enum class Kind { color, number, normal_map };

    Property property;
    const char* name;
    Kind kind;
    double fallback;
    double most;
};

constexpr auto kProperties = [] {
    using Kind = PropertyInfo::Kind;
    return std::to_array<PropertyInfo>({
        {Property::base_color, "base_color", Kind::color, 0.8, 1},
        {Property::emission, "emission", Kind::color, 0, 1e12},
        {Property::specular_color, "specular_color", Kind::color, 1, 1000},
        {Property::sheen_color, "sheen_color", Kind::color, 0, 1},
        {Property::opacity, "opacity", Kind::number, 1, 1},
        {Property::metallic, "metallic", Kind::number, 0, 1},
        {Property::roughness, "roughness", Kind::number, 0.5, 1},
        {Property::specular, "specular", Kind::number, 1, 1},
        {Property::transmission, "transmission", Kind::number, 0, 1},
        {Property::clearcoat, "clearcoat", Kind::number, 0, 1},
        {Property::clearcoat_roughness, "clearcoat_roughness", Kind::number, 0, 1},
        {Property::sheen_roughness, "sheen_roughness", Kind::number, 0.5, 1},
        {Property::normal, "normal", Kind::normal_map, 1, 100},
        {Property::clearcoat_normal, "clearcoat_normal", Kind::normal_map, 1, 100},
    });
}();

inline const PropertyInfo& info_of(Property property) {
    return kProperties[static_cast<std::size_t>(property)];
}

struct TextureUse {
    // Takes a number from alpha if any texel is less than opaque, and otherwise from red.
    static constexpr std::uint8_t kAlphaOrRed = 4;

    std::uint32_t image = 0;  // an index into the images of the material's owner
    std::uint8_t channel = 0;
    std::uint8_t uv_set = 0;
    bool is_box_projected = false;  // The mesh then gets the projection as its second UV set.
    bool is_green_down = false;     // A normal map follows DirectX's convention.
    bool srgb = false;
    bool nearest = false;
    Wrap wrap_u = Wrap::repeat;
    Wrap wrap_v = Wrap::repeat;

    // As in KHR_texture_transform: (0, 0) is the top left of the image.
    std::array<double, 2> scale = {1, 1};
    double rotation_radians = 0;
    std::array<double, 2> offset = {0, 0};
};

struct MaterialSpec {
    struct Input {
        Double3 factor;  // a number stands in all three
        std::optional<TextureUse> texture;
    };

    MaterialSpec() {
        for (const PropertyInfo& info : kProperties) set(info.property, info.fallback);
    }

    Input& operator[](Property property) { return inputs[static_cast<std::size_t>(property)]; }
    const Input& operator[](Property property) const {
        return inputs[static_cast<std::size_t>(property)];
    }

    // Sets the factor, brought within its range.
    void set(Property property, Double3 value) {
        const PropertyInfo& info = info_of(property);
        const double least = info.kind == PropertyInfo::Kind::normal_map ? -info.most : 0;
        const auto within = [&](double x) { return x > least ? std::min(x, info.most) : least; };
        (*this)[property].factor = {within(value.x), within(value.y), within(value.z)};
    }
    void set(Property property, double value) { set(property, {value, value, value}); }

    std::string name;
    std::array<Input, kProperties.size()> inputs;
    double ior = 1.5;
    std::optional<double> alpha_cutoff;
    Double3 attenuation_color = {1, 1, 1};
    double attenuation_distance = 1;
    bool thin = false;
    bool transparent_shadows = false;
    bool double_sided = false;
    bool unlit = false;
    bool vertex_colors = false;
    bool vertex_alpha = false;  // some vertex colour is less than opaque
    bool glossiness = false;    // the roughness input holds 1 - roughness
};

// A change to one property of a material.
struct InputEdit {
    Double3 factor = {1, 1, 1};
    std::optional<TextureUse> texture;
    bool keeps_texture = false;  // only the factor changes

    // A caller's array takes the place of the texture's image. It may leave the factor, or the UV
    // set, wrapping and transform, of a texture that is there.
    SharedArray array;
    bool keeps_factor = false;
    bool keeps_sampler = false;

    PropertyParameters parameters;
};

// Changes to some properties of a material. Applied to the default MaterialSpec they define a new
// material, and applied to a mesh file's own they override it.
struct MaterialEdits {
    std::optional<InputEdit>& operator[](Property property) {
        return inputs[static_cast<std::size_t>(property)];
    }

    // `first_image` is added to the image index of each texture that the edits bring.
    void apply(MaterialSpec& material, std::uint32_t first_image = 0) const;

    std::array<std::optional<InputEdit>, kProperties.size()> inputs;
    std::optional<double> ior, alpha_cutoff, attenuation_distance;
    std::optional<Double3> attenuation_color;
    std::optional<bool> thin, transparent_shadows, double_sided, unlit, vertex_colors;

    // A caller's vertex colours take the place of the mesh's, whatever `vertex_colors` is.
    SharedArray color_array;
    std::uint32_t color_parameter = 0;
};

}  // namespace raymill
