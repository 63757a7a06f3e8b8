#include "python/value_key.h"

#include "base/error.h"
#include "base/text.h"
#include "job/format/grammar.h"

namespace raymill {
namespace {

// Blender names materials like "Material.001". Such a name needs no quotes, because it can be told
// from the property that follows it.
KeyPath with_whole_material_name(KeyPath path) {
    if (path.size() < 5 || path[0] != "objects" || path[2] != "materials") return path;
    const Rule& material = *rule_within(*rule_within(scene_rule(), "materials"), "");
    const auto property = std::find_if(path.begin() + 4, path.end(), [&](const std::string& key) {
        return find_field(material, key) != nullptr;
    });
    if (property == path.end()) return path;
    for (auto part = path.begin() + 4; part != property; ++part) path[3] += '.' + *part;
    path.erase(path.begin() + 4, property);
    return path;
}

// Returns the number of keys up to and including a material's property, or 0.
std::size_t depth_of_property(const KeyPath& path) {
    if (path[0] == "materials") return 3;
    if (path[0] != "objects" || path.size() < 3) return 0;
    if (path[2] == "parts") return path.size() > 4 && path[4] == "material_overrides" ? 6 : 0;
    return path[2] == "material_overrides" ? 4 : (path[2] == "materials" ? 5 : 0);
}

bool is_pose(const KeyPath& path) {
    const auto ends_in = [&](std::initializer_list<std::string_view> keys) {
        return std::ranges::count(keys, path.back()) > 0;
    };
    if (path[0] == "camera" || path[0] == "cameras")
        return path.size() == 2 &&
               ends_in({"position", "look_at", "up", "roll", "distance", "elevation", "azimuth",
                        "world_to_camera", "camera_to_world_opengl", "fov_x", "ortho_width", "K"});
    if (path.size() != 3) return false;
    if (path[0] == "lights")
        return ends_in({"position", "direction", "look_at", "elevation", "azimuth", "roll"});
    return path[0] == "objects" &&
           ends_in({"position", "rotation", "quaternion", "scale", "object_to_world"});
}

ValueKey::Kind kind_outside_materials(const KeyPath& path) {
    using Kind = ValueKey::Kind;
    const std::string& last = path.back();
    if (is_pose(path)) return Kind::pose;
    if (path[0] == "objects" && path.size() == 3) {
        if (last == "vertex_colors") return Kind::vertex_colors;
        if (last == "vertices" || last == "faces" || last == "uvs") return Kind::geometry;
    } else if (path[0] == "lights" && path.size() == 3) {
        if (last == "color") return Kind::light_color;
        if (last == "intensity" || last == "irradiance" || last == "radiance")
            return Kind::light_amount;
    } else if (path[0] == "environment" && path.size() == 2) {
        if (last == "color") return Kind::environment_color;
        if (last == "strength") return Kind::environment_strength;
        if (last == "image") return Kind::environment_image;
    }
    return Kind::other;
}

}  // namespace

ValueKey::ValueKey(const std::string& dotted)
    : ValueKey(
          with_whole_material_name(in_context(dotted, [&] { return parse_key_path(dotted); }))) {
    text = dotted;
}

ValueKey::ValueKey(KeyPath parsed) : path(std::move(parsed)), text(to_dotted(path)) {
    KeyPath whole = path;
    channel = whole.size() > 1 ? parse_number<std::uint32_t>(whole.back()) : std::nullopt;
    if (channel) whole.pop_back();
    const std::size_t depth = depth_of_property(whole);
    if (depth == 0) {
        kind = kind_outside_materials(whole);
        if (channel && kind != Kind::light_color && kind != Kind::environment_color &&
            kind != Kind::pose)
            kind = Kind::other;
        return;
    }
    if (whole.size() < depth || whole.size() > depth + 1) return;
    const auto* found = std::ranges::find_if(
        kProperties, [&](const PropertyInfo& info) { return whole[depth - 1] == info.name; });
    if (found == kProperties.end()) return;
    property = found;
    property_depth = static_cast<std::ptrdiff_t>(depth);
    if (whole.size() == depth) {
        kind = Kind::property;
    } else if (whole.back() == "factor") {
        kind = Kind::factor;
    } else if (whole.back() == "texture" && !channel) {
        kind = Kind::texture;
    }
}

bool ValueKey::has_gradient() const {
    if (kind == Kind::other) return false;
    if (kind == Kind::geometry) return path.back() == "vertices";
    constexpr std::array kWithGradients = {Property::base_color, Property::roughness,
                                           Property::metallic,   Property::specular,
                                           Property::emission,   Property::normal};
    return property == nullptr || std::ranges::count(kWithGradients, property->property) > 0;
}

void ValueKey::require_gradient() const {
    if (has_gradient()) return;
    const auto reject_misspelt = [&](const std::string& part,
                                     const std::vector<std::string>& names) {
        const std::string hint = suggestion(part, names);
        if (hint.starts_with("; did") && std::ranges::count(names, part) == 0)
            throw InputError(text + ": has no gradient" + hint);
    };
    if (path[0] != "cameras") reject_misspelt(path[0], field_names(scene_rule()));
    if (property != nullptr && kind == Kind::other)
        reject_misspelt(path.back(), {"factor", "texture"});
    const std::size_t depth = depth_of_property(path);
    if (path[0] == "objects" && path.size() > 3 && depth == 0)
        reject_misspelt(path[2], {"materials", "material_overrides"});
    reject_misspelt(
        path[depth > 0 && depth <= path.size() ? depth - 1 : path.size() - 1],
        {"base_color",      "roughness", "metallic",  "specular",   "emission",   "normal",
         "vertex_colors",   "color",     "intensity", "irradiance", "radiance",   "strength",
         "image",           "vertices",  "position",  "rotation",   "quaternion", "scale",
         "object_to_world", "direction", "look_at",   "distance",   "elevation",  "azimuth",
         "world_to_camera", "fov_x"});
    throw InputError(
        text +
        ": has no gradient. These have: a material's base_color, roughness, metallic, specular, "
        "emission and normal; an object's vertices, vertex_colors and pose; a light's color, "
        "strength and pose; "
        "the environment's color, strength and image; and a camera's pose, fov_x, ortho_width and "
        "K. Leave the key out of wrt, or detach its tensor");
}

}  // namespace raymill
