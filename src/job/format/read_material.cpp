#include "job/format/read_material.h"

#include <numbers>

#include "base/error.h"
#include "job/format/material_folder.h"

namespace raymill {
namespace {

void read_projection(const JobNode& node, TextureUse& use) {
    use.is_box_projected = node.has("projection") && node["projection"].text() == "box";
    if (use.is_box_projected) use.uv_set = 1;
}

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
    read_projection(node, use);
    use.nearest = node["filter"].text() == "nearest";
    use.wrap_u = use.wrap_v = node["wrap"].choice<Wrap>({"repeat", "clamp", "mirror"});
    slots.read(node["scale"], use.scale);
    slots.read(node["offset"], use.offset);
    slots.read_radians(node["rotation"], use.rotation_radians);
}

// A value replaces the property, texture and all. {"factor": x} keeps the texture that is there.
void read_input(const JobNode& node, const PropertyInfo& info, NumberSlots& slots,
                MaterialDescription& material) {
    std::optional<InputEdit>& edit = material.edits[info.property];
    InputEdit& input = edit ? *edit : edit.emplace();  // A folder may have given it a map.
    if (!node.json().is_object()) return slots.read(node, input.factor);
    if (!node.has("texture") && !node.has("factor"))
        node.fail(R"(needs a "texture" or a "factor")");
    input.keeps_texture = !node.has("texture") && !input.texture;
    if (node.has("texture"))
        read_texture(node, info, slots, material.textures, input.texture.emplace());
    if (node.has("factor")) slots.read(node["factor"], input.factor);
}

void read_folder_maps(const JobNode& node, MaterialDescription& material) {
    const InputFile folder = node["folder"].unchecked_file();
    MaterialFolder found;
    try {
        found = in_context(folder.where, [&] { return find_material_maps(folder.path); });
    } catch (const InputError& error) {
        if (folder.use == InputFile::Use::pinned) throw;
        material.error = error.what();
        material.textures.push_back(folder);
    }
    TextureUse use;
    read_projection(node, use);
    if (node.has("scale")) use.scale = node["scale"].pair();
    if (node.has("offset")) use.offset = node["offset"].pair();
    use.rotation_radians = node.number_or("rotation", 0) * std::numbers::pi / 180;
    const auto is_replaced = [&](Property property) {
        const char* name = info_of(property).name;
        return node.has(name) && (!node[name].json().is_object() || node[name].has("texture"));
    };
    for (const auto& [property, warning] : found.warnings) {
        if (!is_replaced(property)) material.warnings.push_back(warning);
    }
    for (const auto& [property, map] : found.maps) {
        if (is_replaced(property)) continue;
        const PropertyInfo& info = info_of(property);
        material.folder_maps += map.file + '\n';
        use.image = static_cast<std::uint32_t>(material.textures.size());
        use.channel = map.channel;
        use.is_green_down = map.is_green_down;
        use.srgb = info.kind == PropertyInfo::Kind::color;
        material.edits[property] = InputEdit{.texture = use};
        const auto within = [&, file = map.file](const std::string& path) {
            return (std::filesystem::path(path) / file).string();
        };
        material.textures.push_back({within(folder.path), within(folder.name),
                                     folder.key + '.' + info.name, within(folder.where),
                                     folder.use});
    }
}

}  // namespace

void read_material(const JobNode& node, NumberSlots& slots, MaterialDescription& material) {
    if (node.has("folder")) read_folder_maps(node, material);
    for (const char* key : {"projection", "scale", "rotation", "offset"}) {
        if (node.has(key) && !node.has("folder"))
            node[key].fail(R"(is for the maps of a "folder"; a texture takes it beside its file)");
    }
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
    edits.transparent_shadows = flag("transparent_shadows");
    edits.double_sided = flag("double_sided");
    edits.unlit = flag("unlit");
    edits.vertex_colors = flag("vertex_colors");
}

}  // namespace raymill
