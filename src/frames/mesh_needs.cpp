#include "frames/mesh_needs.h"

namespace raymill {
namespace {

// A replacement leaves nothing of the earlier materials, and so undoes what they needed.
FaceNeeds box_needs_of(const MaterialEdits& edits, bool is_replacement) {
    FaceNeeds needs;
    if (is_replacement) needs.has_box_uvs = needs.has_box_tangents = false;
    for (const PropertyInfo& info : kProperties) {
        const std::optional<InputEdit>& edit =
            edits.inputs[static_cast<std::size_t>(info.property)];
        if (!edit || !edit->texture) continue;
        if (edit->texture->is_box_projected) needs.has_box_uvs = true;
        if (info.kind == PropertyInfo::Kind::normal_map)
            needs.has_box_tangents = edit->texture->is_box_projected;
    }
    return needs;
}

}  // namespace

PrepareOptions mesh_needs_of(
    const ObjectDescription& object, bool has_part_pass,
    const std::function<const MaterialDescription&(const std::string&)>& material_named) {
    // A built-in shape is one part, which needs no numbering.
    PrepareOptions needs{.smooth = object.settings.smooth.value_or(false),
                         .parts = !object.parts.empty() || (has_part_pass && object.file)};
    needs.animation = object.animation;
    const auto note_tangents = [&](const MaterialSpec& material) {
        if (needs.tangent_set < 0) needs.tangent_set = tangent_set_of(material);
    };
    bool has_box_uvs = false;
    const auto add = [&](const MaterialDescription& material, bool is_replacement,
                         FaceRule::Scope scope, const std::string& name, MaterialSpec& spec) {
        material.edits.apply(spec);
        const FaceNeeds own = box_needs_of(material.edits, is_replacement);
        has_box_uvs = has_box_uvs || own.has_box_uvs == true;
        if (has_box_uvs && own != FaceNeeds{}) needs.rules.push_back({scope, name, own});
    };

    using Scope = FaceRule::Scope;
    MaterialSpec whole;
    if (object.material) add(material_named(*object.material), true, Scope::part, "*", whole);
    if (object.material_overrides) add(*object.material_overrides, false, Scope::part, "*", whole);
    note_tangents(whole);
    for (const auto& named : object.materials) {
        MaterialSpec own;
        add(*named, false, Scope::material, named->name, own);
        note_tangents(own);
    }
    // The object's overrides lie over a part's replacement, and all the parts' overrides over both.
    for (const PartEdit& part : object.parts) {
        if (part.enabled)
            needs.rules.push_back({Scope::part, part.pattern, {.is_left_out = !*part.enabled}});
        if (!part.material) continue;
        MaterialSpec own;
        add(material_named(*part.material), true, Scope::part, part.pattern, own);
        if (object.material_overrides)
            add(*object.material_overrides, false, Scope::part, part.pattern, own);
        note_tangents(own);
    }
    for (const PartEdit& part : object.parts) {
        if (!part.material_overrides) continue;
        MaterialSpec own;
        add(*part.material_overrides, false, Scope::part, part.pattern, own);
        note_tangents(own);
    }
    if (has_box_uvs) {
        needs.y_up = object.settings.y_up;
        needs.normalize = object.settings.normalize;
    }
    return needs;
}

}  // namespace raymill
