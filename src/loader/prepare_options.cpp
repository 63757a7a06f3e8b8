#include "loader/prepare_options.h"

#include "assets/parts.h"
#include "base/json.h"

namespace raymill {

FaceNeeds needs_of_face(const std::vector<FaceRule>& rules, const std::string& material,
                        const std::string& part) {
    FaceNeeds all;
    for (const auto& [scope, name, own] : rules) {
        if (scope == FaceRule::Scope::part ? !matches_part(name, part)
                                           : !names_material(name, material))
            continue;
        if (own.is_left_out) all.is_left_out = own.is_left_out;
        if (own.has_box_uvs) all.has_box_uvs = own.has_box_uvs;
        if (own.has_box_tangents) all.has_box_tangents = own.has_box_tangents;
    }
    return all;
}

bool names_material(const std::string& given, const std::string& own) {
    constexpr std::string_view kUnnamed = "materials.";
    return given == own || json_text(given) == json_text(own) ||
           (given.starts_with(kUnnamed) &&
            own == "materials[" + given.substr(kUnnamed.size()) + ']');
}

int tangent_set_of(const MaterialSpec& material) {
    for (const Property property : {Property::normal, Property::clearcoat_normal}) {
        const std::optional<TextureUse>& use = material[property].texture;
        if (use && !use->is_box_projected) return use->uv_set;
    }
    return -1;
}

}  // namespace raymill
