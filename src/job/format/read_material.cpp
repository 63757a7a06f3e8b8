#include "job/format/read_material.h"

#include <numbers>

namespace raymill {
namespace {

TextureUse read_texture(const JobNode& node, const PropertyInfo& info,
                        std::vector<InputFile>& textures) {
    TextureUse use;
    use.image = static_cast<std::uint32_t>(textures.size());
    textures.push_back(node["texture"].file());
    if (info.property == Property::opacity) use.channel = TextureUse::kAlphaOrRed;
    if (node.has("channel"))
        use.channel = node["channel"].choice<std::uint8_t>({"r", "g", "b", "a"});
    use.srgb = node.has("color_space") ? node["color_space"].text() == "srgb"
                                       : info.kind == PropertyInfo::Kind::color;
    use.uv_set = static_cast<std::uint8_t>(node["uv_set"].integer());
    use.nearest = node["filter"].text() == "nearest";
    use.wrap_u = use.wrap_v = node["wrap"].choice<Wrap>({"repeat", "clamp", "mirror"});
    use.scale = node["scale"].pair();
    use.offset = node["offset"].pair();
    use.rotation_radians = node["rotation"].number() * std::numbers::pi / 180;
    return use;
}

// A value replaces the property, texture and all. {"factor": x} keeps the texture that is there.
MaterialEdit read_input(const JobNode& node, const PropertyInfo& info,
                        std::vector<InputFile>& textures) {
    const Property property = info.property;
    const bool is_record = node.json().is_object();
    if (is_record && !node.has("texture")) {
        if (!node.has("factor")) node.fail(R"(needs a "texture" or a "factor")");
        return [property, factor = node["factor"].vector()](MaterialSpec& material) {
            const bool inverted = property == Property::roughness && material.glossiness;
            material[property].factor = inverted ? Double3{1, 1, 1} - factor : factor;
        };
    }
    MaterialSpec::Input input{{1, 1, 1}, {}};
    if (is_record) input.texture = read_texture(node, info, textures);
    if (!is_record || node.has("factor"))
        input.factor = (is_record ? node["factor"] : node).vector();
    return [property, input](MaterialSpec& material) {
        material[property] = input;
        if (property == Property::roughness) material.glossiness = false;
        if (property == Property::opacity) material.alpha_cutoff.reset();
    };
}

}  // namespace

std::vector<MaterialEdit> read_material(const JobNode& material, std::vector<InputFile>& textures) {
    std::vector<MaterialEdit> edits;
    for (const PropertyInfo& info : kProperties) {
        if (material.has(info.name))
            edits.push_back(read_input(material[info.name], info, textures));
    }
    const auto add = [&](const char* key, auto member, auto read) {
        if (!material.has(key)) return;
        edits.emplace_back([member, value = (material[key].*read)()](MaterialSpec& spec) {
            spec.*member = value;
        });
    };
    add("ior", &MaterialSpec::ior, &JobNode::number);
    add("alpha_cutoff", &MaterialSpec::alpha_cutoff, &JobNode::number);
    add("attenuation_color", &MaterialSpec::attenuation_color, &JobNode::vector);
    add("attenuation_distance", &MaterialSpec::attenuation_distance, &JobNode::number);
    add("thin", &MaterialSpec::thin, &JobNode::boolean);
    add("double_sided", &MaterialSpec::double_sided, &JobNode::boolean);
    add("unlit", &MaterialSpec::unlit, &JobNode::boolean);
    add("vertex_colors", &MaterialSpec::vertex_colors, &JobNode::boolean);
    return edits;
}

}  // namespace raymill
