#include "assets/unused_parts.h"

#include <map>

#include "base/text.h"

namespace raymill {
namespace {

bool has_texture(const MaterialSpec& material) {
    return std::ranges::any_of(material.inputs, [](const MaterialSpec::Input& input) {
        return input.texture.has_value();
    });
}

// A reader gives zeros to the faces that lack UVs, if other faces of the mesh have them.
bool has_uvs(const Mesh& mesh, const Face& face) {
    const auto is_set = [&](std::uint32_t vertex) { return mesh.uvs[vertex] != Float4{}; };
    return !mesh.uvs.empty() && std::ranges::any_of(face, is_set);
}

void warn_of_missing_uvs(Asset& asset) {
    if (std::ranges::none_of(asset.materials, has_texture)) return;
    for (const Mesh& mesh : asset.meshes) {
        std::map<std::uint32_t, bool> is_mapped;  // by material
        for (std::size_t i = 0; i < mesh.faces.size();) {
            const std::uint32_t material = mesh.material_of(i);
            bool& mapped = is_mapped[material];
            for (; i < mesh.faces.size() && mesh.material_of(i) == material; ++i)
                mapped = mapped || has_uvs(mesh, mesh.faces[i]);
        }
        for (const auto& [material, mapped] : is_mapped) {
            if (mapped || !has_texture(asset.materials[material])) continue;
            asset.warn("material " + excerpt(asset.materials[material].name) +
                       " has a texture, but its faces have no UVs, so they show one colour of it; "
                       "export the mesh with UVs");
        }
    }
}

}  // namespace

void warn_of_unused_parts(Asset& asset) {
    if (asset.unread_animations > 0) {
        asset.warn("has " + count_of(asset.unread_animations, "animation") +
                   R"(, but is shown in its rest pose; to play one, set the object's "animation")");
    }
    warn_of_missing_uvs(asset);
}

void warn_of_smoothing_groups(Asset& asset) {
    const auto has_groups = [](const Mesh& mesh) { return !mesh.smoothing_groups.empty(); };
    if (std::ranges::none_of(asset.meshes, has_groups)) return;
    asset.warn(R"(has smoothing groups but no normals, so it is shaded flat; to follow the )"
               R"(groups, set the object's "smooth" to true)");
}

}  // namespace raymill
