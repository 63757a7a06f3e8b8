#include "model/material.h"

namespace raymill {

void MaterialEdits::apply(MaterialSpec& material, std::uint32_t first_image) const {
    for (const PropertyInfo& info : kProperties) {
        const std::optional<InputEdit>& edit = inputs[static_cast<std::size_t>(info.property)];
        if (!edit) continue;
        MaterialSpec::Input& input = material[info.property];
        if (edit->keeps_texture) {
            const bool inverted = info.property == Property::roughness && material.glossiness;
            input.factor = inverted ? Double3{1, 1, 1} - edit->factor : edit->factor;
            continue;
        }
        const bool keeps_sampler = edit->keeps_sampler && input.texture;
        input = {edit->keeps_factor ? input.factor : edit->factor,
                 keeps_sampler ? input.texture : edit->texture};
        if (input.texture) input.texture->image += first_image;
        if (info.property == Property::roughness) material.glossiness = false;
        if (info.property == Property::opacity) material.alpha_cutoff.reset();
    }
    if (alpha_cutoff) material.alpha_cutoff = alpha_cutoff;
    material.ior = ior.value_or(material.ior);
    material.attenuation_color = attenuation_color.value_or(material.attenuation_color);
    material.attenuation_distance = attenuation_distance.value_or(material.attenuation_distance);
    material.thin = thin.value_or(material.thin);
    material.transparent_shadows = transparent_shadows.value_or(material.transparent_shadows);
    material.double_sided = double_sided.value_or(material.double_sided);
    material.unlit = unlit.value_or(material.unlit);
    material.vertex_colors = vertex_colors.value_or(material.vertex_colors);
}

}  // namespace raymill
