#include "job/format/read_material.h"

namespace raymill {
namespace {

void read_texture(const JobNode& node, const PropertyInfo& info, NumberSlots& slots,
                  std::vector<InputFile>& textures, TextureUse& use) {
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
    slots.read(node["scale"], use.scale);
    slots.read(node["offset"], use.offset);
    slots.read_radians(node["rotation"], use.rotation_radians);
}

// A value replaces the property, texture and all. {"factor": x} keeps the texture that is there.
void read_input(const JobNode& node, const PropertyInfo& info, NumberSlots& slots,
                MaterialDescription& material) {
    InputEdit& input = material.edits[info.property].emplace();
    if (!node.json().is_object()) return slots.read(node, input.factor);
    if (!node.has("texture") && !node.has("factor"))
        node.fail(R"(needs a "texture" or a "factor")");
    input.keeps_texture = !node.has("texture");
    if (node.has("texture"))
        read_texture(node, info, slots, material.textures, input.texture.emplace());
    if (node.has("factor")) slots.read(node["factor"], input.factor);
}

}  // namespace

void read_material(const JobNode& node, NumberSlots& slots, MaterialDescription& material) {
    for (const PropertyInfo& info : kProperties) {
        if (node.has(info.name)) read_input(node[info.name], info, slots, material);
    }
    MaterialEdits& edits = material.edits;
    slots.read_optional(node, "ior", edits.ior);
    slots.read_optional(node, "alpha_cutoff", edits.alpha_cutoff);
    slots.read_optional(node, "attenuation_color", edits.attenuation_color);
    slots.read_optional(node, "attenuation_distance", edits.attenuation_distance);
    const auto flag = [&](const char* key) {
        return node.has(key) ? std::optional(node[key].boolean()) : std::nullopt;
    };
    edits.thin = flag("thin");
    edits.double_sided = flag("double_sided");
    edits.unlit = flag("unlit");
    edits.vertex_colors = flag("vertex_colors");
}

}  // namespace raymill
