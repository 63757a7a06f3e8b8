#include "loader/face_rules.h"

#include <map>
#include <set>
#include <utility>

#include "assets/box_projection.h"
#include "assets/parts.h"
#include "assets/vertex_frames.h"

namespace raymill {
namespace {

enum class FaceFate : std::uint8_t { kept, left_out, box_uvs, box_uvs_and_tangents };

class FaceFates {
  public:
    FaceFates(const Asset& asset, const std::vector<FaceRule>& rules)
        : asset_(asset), rules_(rules) {}

    std::vector<FaceFate> of(const Placement& placement) {
        const Mesh& mesh = asset_.meshes[placement.mesh];
        std::vector<FaceFate> fates(mesh.faces.size());
        for (std::size_t i = 0; i < fates.size(); ++i)
            fates[i] = of(mesh.material_of(i), mesh.parts.empty() ? placement.part : mesh.parts[i]);
        return fates;
    }

  private:
    FaceFate of(std::uint32_t material, std::uint32_t part) {
        const auto [entry, is_new] = known_.try_emplace({material, part});
        if (!is_new) return entry->second;
        const FaceNeeds needs =
            needs_of_face(rules_, asset_.materials[material].name, asset_.part_names[part]);
        if (needs.has_box_uvs == true) entry->second = FaceFate::box_uvs;
        if (needs.has_box_tangents == true) entry->second = FaceFate::box_uvs_and_tangents;
        if (needs.is_left_out == true) entry->second = FaceFate::left_out;
        return entry->second;
    }

    const Asset& asset_;
    const std::vector<FaceRule>& rules_;
    std::map<std::pair<std::uint32_t, std::uint32_t>, FaceFate> known_;
};

Mesh faces_with(Mesh mesh, const std::vector<FaceFate>& fates, FaceFate wanted) {
    std::vector<bool> flags(fates.size());
    for (std::size_t i = 0; i < fates.size(); ++i) flags[i] = fates[i] == wanted;
    return mesh.split_off(flags);
}

void add_face_corners(Box& bounds, const Mesh& mesh, const Affine& transform) {
    for (const Face& face : mesh.faces) {
        for (const std::uint32_t vertex : face) {
            if (const Double3 point = transform.point(mesh.positions[vertex]); is_finite(point))
                bounds.add(point);
        }
    }
}

// Returns the transform from the file's coordinates to those of the projection, and the asset's box
// there.
std::pair<Affine, Box> projection_box(const Asset& asset, const PrepareOptions& options) {
    const Affine upright =
        options.y_up.value_or(asset.y_up) ? euler_rotation({90, 0, 0}) : Affine{};
    Box bounds;
    for (const Placement& placement : asset.placements)
        add_face_corners(bounds, asset.meshes[placement.mesh], upright * placement.transform);
    if (bounds.empty() || largest(bounds.size()) == 0) return {upright, Box{{}, {}}};
    const double scale = options.normalize ? 1 / largest(bounds.size()) : 1;
    return {scaling({scale, scale, scale}) * upright, Box{bounds.low * scale, bounds.high * scale}};
}

}  // namespace

bool apply_face_rules(Asset& asset, const PrepareOptions& options,
                      const std::vector<UvMatrix>& uv_matrices) {
    FaceFates finder(asset, options.rules);
    std::map<FaceFate, Mesh> projected;
    std::vector<Placement> placements;
    for (Placement placement : asset.placements) {
        const std::vector<FaceFate> fates = finder.of(placement);
        const std::set<FaceFate> distinct(fates.begin(), fates.end());
        const std::uint32_t source = placement.mesh;
        for (const FaceFate fate : distinct) {
            if (fate == FaceFate::left_out) continue;
            if (fate != FaceFate::kept) {
                append_with_parts(projected[fate], faces_with(asset.meshes[source], fates, fate),
                                  placement);
                continue;
            }
            if (distinct.size() > 1) {
                placement.mesh = static_cast<std::uint32_t>(asset.meshes.size());
                asset.meshes.push_back(faces_with(asset.meshes[source], fates, fate));
            }
            placements.push_back(placement);
        }
    }
    asset.placements = std::move(placements);
    std::map<FaceFate, std::size_t> indices;
    for (auto& [fate, mesh] : projected) {
        indices[fate] = asset.meshes.size();
        asset.placements.push_back({static_cast<std::uint32_t>(asset.meshes.size())});
        asset.meshes.push_back(std::move(mesh));
    }
    if (indices.empty()) return false;

    const auto [to_box, box] = projection_box(asset, options);
    for (const auto& [fate, index] : indices) {
        // Each side gets its tangents alone, since two sides may meet with equal UVs.
        for (Mesh& side : project_from_box(std::exchange(asset.meshes[index], {}), to_box, box)) {
            if (fate == FaceFate::box_uvs_and_tangents) {
                side.tangents.clear();
                add_tangents(side, 1, uv_matrices);
            }
            asset.meshes[index].append(side, {});
        }
    }
    return true;
}

}  // namespace raymill
