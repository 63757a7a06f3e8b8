#include "loader/prepared_asset.h"

#include <map>

#include "assets/bake.h"
#include "assets/doubled_faces.h"
#include "assets/invisible_faces.h"
#include "assets/parts.h"
#include "assets/unused_parts.h"
#include "assets/vertex_frames.h"
#include "base/error.h"
#include "base/json.h"
#include "base/parallel.h"
#include "base/text.h"
#include "loader/animated_mesh.h"
#include "loader/face_rules.h"
#include "loader/outline_shells.h"
#include "loader/part_slots.h"

namespace raymill {
namespace {

// Parts of a file overlap, and one tree over all their triangles is much faster to trace than a
// tree of trees. So a mesh is instanced only where that saves more than this many triangles.
constexpr std::size_t kMostCopiedTriangles = 2048;

void add_vertex_frames(Mesh& mesh, const std::vector<MaterialSpec>& materials,
                       const std::vector<UvMatrix>& uv_matrices, const PrepareOptions& options) {
    align_opposed_normals(mesh);
    if (options.smooth && mesh.normals.empty()) add_smooth_normals(mesh);
    if (mesh.uvs.empty() || !mesh.tangents.empty()) return;
    int uv_set = options.tangent_set;
    for (std::size_t i = 0; i < mesh.materials.size() && uv_set < 0; ++i)
        uv_set = tangent_set_of(materials[mesh.materials[i]]);
    if (uv_set >= 0) add_tangents(mesh, static_cast<std::size_t>(uv_set), uv_matrices);
}

struct Group {
    Mesh mesh;
    std::vector<Placement> placements;  // If the mesh gives its faces parts, there is just one.
    std::optional<Invisibility> invisibility;
};

// The first group joins all meshes that are not instanced, in the file's coordinates. Each further
// group is one instanced mesh.
std::vector<Group> group_meshes(Asset& asset, bool keeps_parts) {
    std::vector<std::vector<Placement>> placements(asset.meshes.size());
    for (const Placement& placement : asset.placements)
        placements[placement.mesh].push_back(placement);
    std::vector<Group> groups = {{{}, {Placement{}}}};
    for (std::size_t i = 0; i < asset.meshes.size(); ++i) {
        Group group{std::move(asset.meshes[i]), {}};
        if (!keeps_parts) group.mesh.parts = {};
        for (const Placement& placement : placements[i]) {
            const std::size_t copied = (placements[i].size() - 1) * group.mesh.faces.size();
            if (copied > kMostCopiedTriangles && placement.transform.is_invertible() &&
                length(placement.transform.position) < 1e60) {
                group.placements.push_back(placement);
            } else if (keeps_parts) {
                append_with_parts(groups[0].mesh, group.mesh, placement);
            } else {
                groups[0].mesh.append(group.mesh, placement.transform);
            }
        }
        if (!group.placements.empty()) groups.push_back(std::move(group));
    }
    return groups;
}

std::string advice_for_invisible(bool has_clear_vertices) {
    return std::string(R"(; to show them, set "opacity" to 1)") +
           (has_clear_vertices ? R"( and "vertex_colors" to false)" : "") +
           " in material_overrides";
}

// Moves the faces that cannot be seen into groups of their own. They are kept, because a job may
// override their opacity.
std::vector<InvisibleSurface> separate_invisible_faces(std::vector<Group>& groups,
                                                       AssetContents& asset) {
    InvisibleFaces finder(asset);
    const std::size_t own_groups = groups.size();
    std::array<std::size_t, kInvisibilities.size()> counts{};
    std::size_t total = 0;
    for (const Group& group : groups) {
        total += group.mesh.faces.size();
        for (const Invisibility cause : kInvisibilities) {
            counts[static_cast<std::size_t>(cause)] +=
                static_cast<std::size_t>(std::ranges::count(finder.find(group.mesh, cause), true));
        }
    }
    const auto [by_material, by_vertices] = counts;
    if (total > 0 && by_material + by_vertices == total) {
        asset.warn("all faces are fully transparent" + advice_for_invisible(by_vertices > 0),
                   Remedy::reveal_any_face);
        return finder.surfaces();
    }
    for (const Invisibility cause : kInvisibilities) {
        const std::size_t count = counts[static_cast<std::size_t>(cause)];
        if (count == 0) continue;
        const bool is_by_vertices = cause == Invisibility::clear_vertices;
        asset.warn("left " + count_of(count, "fully transparent triangle") +
                       " out of normalizing and framing" + advice_for_invisible(is_by_vertices),
                   is_by_vertices ? Remedy::reveal_clear_vertices : Remedy::reveal_clear_materials);
        for (std::size_t i = 0; i < own_groups; ++i) {
            const std::vector<bool> flags = finder.find(groups[i].mesh, cause);
            if (flags.empty()) continue;
            Group part{groups[i].mesh.split_off(flags), groups[i].placements, cause};
            groups.push_back(std::move(part));
        }
    }
    return finder.surfaces();
}

// Faces that are equal in one pose may part in another.
void give_doubled_faces_own_slots(Mesh& mesh, std::size_t material_count, bool is_animated) {
    if (!is_animated) remove_repeated_faces(mesh);
    for (const std::uint32_t face : find_doubled_faces(mesh)) {
        mesh.materials.resize(mesh.faces.size());
        mesh.materials[face] += static_cast<std::uint32_t>(material_count);
    }
}

void note_material_slots(const PreparedMesh& mesh, PreparedAsset& asset) {
    for (const std::uint32_t slot : mesh.used_materials) {
        if (slot < asset.materials.size()) {
            asset.material_uses[slot].has_single_faces = true;
        } else {
            asset.has_doubled_faces = true;
        }
    }
}

// Only a single-sided shell is certain to be an outline. Formats such as OBJ cannot say so.
void mark_outlines(PreparedAsset& asset) {
    for (const std::uint32_t index : find_outline_shells(asset)) {
        asset.material_uses[index].is_outline = true;
        const MaterialSpec& material = asset.materials[index];
        asset.warn(
            "material " + excerpt(material.name) + " is an inside-out shell around the object" +
                (material.double_sided
                     ? R"(, and hides it; if it is an outline, set "double_sided": false)"
                     : R"(, and is drawn as an outline; to see the shell, set "double_sided": true)") +
                " in material_overrides",
            material.double_sided ? Remedy::make_single_sided : Remedy::make_double_sided);
    }
}

void add_vertices(Box& bounds, const PreparedAsset::Part& part) {
    const Affine& transform = part.mesh_to_file;
    const Box loose = transform.around(part.mesh->bounds);
    Box widened = bounds;
    widened.add(loose);
    if (widened.low == bounds.low && widened.high == bounds.high) return;
    for (const Triangle& triangle : part.mesh->triangles) {
        const Corners corners = corners_of(triangle);
        for (const Vec3 p : {corners.a, corners.b, corners.c}) {
            bounds.add(transform.point({p.x, p.y, p.z}));
        }
    }
}

// A mesh that is instanced stays shared, and each of its placements gets a run of slots.
void add_part_slots(const std::vector<Group>& groups,
                    const std::vector<std::shared_ptr<PreparedMesh>>& meshes,
                    std::vector<std::vector<std::uint32_t>> source_faces, PreparedAsset& asset) {
    auto placed = asset.parts.begin();
    for (std::size_t i = 0; i < groups.size(); ++i) {
        if (meshes[i]->triangles.empty()) continue;
        for (std::uint32_t& face : source_faces[i]) face = groups[i].mesh.part_of(face);
        const auto slots = split_slots_by_part(*meshes[i], source_faces[i]);
        std::map<std::uint32_t, std::uint32_t> first_slots;  // by the placement's part
        for (const Placement& placement : groups[i].placements) {
            const auto [first, is_new] =
                first_slots.try_emplace(placement.part, asset.part_slots.size());
            (placed++)->first_slot = first->second;
            if (!is_new) continue;
            for (const auto& [part, material] : slots)
                asset.part_slots.push_back({part + placement.part, material});
        }
    }
}

std::vector<PreparedAsset::ListedAnimation> list_animations(const Asset& asset) {
    std::vector<PreparedAsset::ListedAnimation> listed(asset.unread_animations);
    for (const AssetAnimation& each : asset.animations)
        listed.push_back({each.name, duration_of(each)});
    return listed;
}

std::optional<Binding> bind_if_found(Asset& asset, const std::optional<AnimationChoice>& choice) {
    for (std::size_t i = 0; choice && i < asset.animations.size(); ++i) {
        if (choice->name.empty() ? i == choice->index
                                 : json_text(choice->name) == json_text(asset.animations[i].name))
            return bind_to_animation(asset, i);
    }
    return std::nullopt;
}

}  // namespace

PreparedAsset prepare_asset(Asset asset, const PrepareOptions& options, bool deforms) {
    const std::uint64_t filed_triangles = asset.triangle_count();
    warn_of_unused_parts(asset);
    if (!options.smooth) warn_of_smoothing_groups(asset);
    std::vector<PreparedAsset::ListedAnimation> animations = list_animations(asset);
    std::optional<Binding> binding = bind_if_found(asset, options.animation);
    asset = bake_pose(std::move(asset));
    std::vector<UvMatrix> uv_matrices;
    uv_matrices.reserve(asset.materials.size());
    for (const MaterialSpec& material : asset.materials)
        uv_matrices.push_back(tangent_matrix_of(material));
    parallel_for(asset.meshes.size(), [&](std::size_t i) {
        add_vertex_frames(asset.meshes[i], asset.materials, uv_matrices, options);
    });
    if (options.parts || !options.rules.empty()) number_parts(asset);
    const bool has_box_uvs =
        !options.rules.empty() && apply_face_rules(asset, options, uv_matrices);
    if (!options.parts) asset.part_names = {};
    std::vector<Group> groups = group_meshes(asset, options.parts);
    std::vector<InvisibleSurface> invisible_surfaces = separate_invisible_faces(groups, asset);
    PreparedAsset prepared{std::move(asset)};
    prepared.invisible_surfaces = std::move(invisible_surfaces);
    prepared.has_box_uvs = has_box_uvs;
    prepared.animations = std::move(animations);
    prepared.filed_triangles = filed_triangles;
    prepared.material_uses.resize(prepared.materials.size());

    std::vector<std::shared_ptr<PreparedMesh>> meshes(groups.size());
    std::vector<std::vector<std::uint32_t>> source_faces(groups.size());
    parallel_for(groups.size(), [&](std::size_t i) {
        give_doubled_faces_own_slots(groups[i].mesh, prepared.materials.size(),
                                     binding.has_value());
        std::vector<std::uint32_t>* faces = options.parts ? &source_faces[i] : nullptr;
        meshes[i] = std::make_shared<PreparedMesh>(
            binding   ? prepare_animated_mesh(groups[i].mesh, *binding, faces)
            : deforms ? prepare_deforming_mesh(groups[i].mesh, faces)
                      : prepare_mesh(groups[i].mesh, faces));
        meshes[i]->invisibility = groups[i].invisibility;
    });
    std::size_t degenerate = 0;
    std::size_t not_finite = 0;
    for (std::size_t i = 0; i < groups.size(); ++i) {
        degenerate += groups[i].mesh.faces.size() - meshes[i]->faces - meshes[i]->not_finite_faces;
        not_finite += meshes[i]->not_finite_faces;
        if (meshes[i]->triangles.empty()) continue;
        note_material_slots(*meshes[i], prepared);
        const std::optional<Invisibility> cause = groups[i].invisibility;
        Box& bounds = cause ? prepared.invisible_bounds[static_cast<std::size_t>(*cause)]
                            : prepared.visible_bounds;
        for (const Placement& placement : groups[i].placements) {
            prepared.parts.push_back({meshes[i], placement.transform * meshes[i]->to_source});
            binding ? bounds.add(measure_animation(*meshes[i], binding->skeleton))
                    : add_vertices(bounds, prepared.parts.back());
        }
        if (!bounds.empty()) prepared.bounds.add(bounds);
    }
    if (prepared.visible_bounds.empty()) prepared.visible_bounds = prepared.bounds;
    if (binding) prepared.skeleton = std::move(binding->skeleton);
    mark_outlines(prepared);
    if (options.parts) add_part_slots(groups, meshes, std::move(source_faces), prepared);

    if (not_finite > 0) {
        prepared.warnings.push_back("dropped " + count_of(not_finite, "triangle") +
                                    " with a vertex that is not finite");
    }
    if (degenerate > 0) {
        prepared.warnings.push_back("dropped " + count_of(degenerate, "degenerate triangle"));
    }
    if (prepared.parts.empty()) {
        std::string message = kNoTriangles;
        if (std::ranges::any_of(
                options.rules, [](const FaceRule& rule) { return rule.needs.is_left_out == true; }))
            message += " in the parts that the job leaves enabled";
        for (const std::string& warning : prepared.warnings) message += "; " + warning;
        throw InputError(message);
    }
    return prepared;
}

}  // namespace raymill
