// Says what a dotted path of the scene stands for.
#pragma once

#include <optional>

#include "job/schema/key_path.h"
#include "model/material.h"

namespace raymill {

struct ValueKey {
    enum class Kind {
        other,
        property,  // of a material, as a whole
        factor,
        texture,
        geometry,  // an object's vertices, faces or UVs
        pose,      // of an object, a light or a camera, or a camera's intrinsics
        vertex_colors,
        light_color,
        light_amount,
        environment_color,
        environment_strength,
        environment_image,
    };

    // Throws an InputError that names the key.
    explicit ValueKey(const std::string& dotted);
    explicit ValueKey(KeyPath parsed);

    bool has_gradient() const;
    bool moves_geometry() const { return kind == Kind::pose || kind == Kind::geometry; }

    // Throws an InputError that names the key, unless it has a gradient.
    void require_gradient() const;

    // For the three kinds of a material, returns the path of the property.
    KeyPath property_path() const { return {path.begin(), path.begin() + property_depth}; }

    KeyPath path;
    std::string text;
    Kind kind = Kind::other;
    const PropertyInfo* property = nullptr;
    std::ptrdiff_t property_depth = 0;
    std::optional<std::uint32_t> channel;  // if the path ends in one part of a colour
};

}  // namespace raymill
