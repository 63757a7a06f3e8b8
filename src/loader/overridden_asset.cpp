#include "loader/overridden_asset.h"

namespace raymill {
namespace {

bool is_applied(Remedy remedy, const MaterialEdits& overrides, const PreparedAsset& asset) {
    const auto sets = [&](Property property) {
        return overrides.inputs[static_cast<std::size_t>(property)].has_value();
    };
    switch (remedy) {
        case Remedy::set_base_color:
            return sets(Property::base_color);
        case Remedy::set_opacity:
            return sets(Property::opacity);
        case Remedy::make_double_sided:
            return overrides.double_sided == true;
        case Remedy::make_single_sided:
            return overrides.double_sided == false;
        case Remedy::reveal_any_face:
            return !revealed_by(&overrides, asset).empty();
        case Remedy::reveal_clear_materials:
            return revealed_by(&overrides, asset).has(Invisibility::clear_material);
        case Remedy::reveal_clear_vertices:
            return revealed_by(&overrides, asset).has(Invisibility::clear_vertices);
    }
    return false;
}

}  // namespace

InvisibilitySet revealed_by(const MaterialEdits* overrides, const PreparedAsset& asset) {
    InvisibilitySet revealed;
    if (overrides == nullptr) return revealed;
    for (const InvisibleSurface& surface : asset.invisible_surfaces) {
        if (surface.is_revealed_by(*overrides, asset)) revealed.add(surface.cause);
    }
    return revealed;
}

Box framed_bounds(const PreparedAsset& asset, InvisibilitySet revealed) {
    Box bounds = asset.visible_bounds;
    for (const Invisibility cause : kInvisibilities) {
        const Box& hidden = asset.invisible_bounds[static_cast<std::size_t>(cause)];
        if (revealed.has(cause) && !hidden.empty()) bounds.add(hidden);
    }
    return bounds;
}

Affine file_to_object(const ObjectSettings& settings, const PreparedAsset& asset,
                      InvisibilitySet revealed) {
    static const Affine y_to_z = euler_rotation({90, 0, 0});
    const Affine upright = settings.y_up.value_or(asset.y_up) ? y_to_z : Affine{};
    if (!settings.normalize) return upright;
    const Box bounds = framed_bounds(asset, revealed);
    const double scale = 1 / largest(bounds.size());
    return upright * scaling({scale, scale, scale}) * translation(-bounds.center());
}

std::vector<std::string_view> remaining_warnings(const MaterialEdits* overrides,
                                                 const PreparedAsset& asset) {
    std::vector<std::string_view> warnings(asset.warnings.begin(), asset.warnings.end());
    if (overrides == nullptr) return warnings;
    for (const auto& [warning, remedy] : asset.remedies) {
        if (is_applied(remedy, *overrides, asset)) warnings.at(warning) = {};
    }
    std::erase(warnings, std::string_view());
    return warnings;
}

}  // namespace raymill
