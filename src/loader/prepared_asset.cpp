#include "loader/prepared_asset.h"

#include "assets/bake.h"
#include "assets/vertex_frames.h"
#include "base/error.h"
#include "base/parallel.h"
#include "base/text.h"

namespace raymill {
namespace {

// Parts of a file overlap, and one tree over all their triangles is much faster to trace than a
// tree of trees. So a mesh is instanced only where that saves more than this many triangles.
constexpr std::size_t kMostCopiedTriangles = 2048;

void add_vertex_frames(Mesh& mesh, const std::vector<MaterialSpec>& materials,
                       const PrepareOptions& options) {
    if (options.smooth && mesh.normals.empty()) mesh.normals = smooth_normals(mesh);
    if (mesh.uvs.empty() || !mesh.tangents.empty()) return;
    int uv_set = options.tangent_set;
    for (std::size_t i = 0; i < mesh.materials.size() && uv_set < 0; ++i)
        uv_set = tangent_set_of(materials[mesh.materials[i]]);
    if (uv_set >= 0) add_tangents(mesh, static_cast<std::size_t>(uv_set));
}

struct Group {
    Mesh mesh;
    std::vector<Affine> placements;
};

// The first group joins all meshes that are not instanced, in the file's coordinates. Each further
// group is one instanced mesh.
std::vector<Group> group_meshes(Asset& asset) {
    std::vector<std::vector<Affine>> placements(asset.meshes.size());
    for (const Placement& placement : asset.placements) {
        placements[placement.mesh].push_back(placement.transform);
    }
    std::vector<Group> groups = {{{}, {Affine{}}}};
    for (std::size_t i = 0; i < asset.meshes.size(); ++i) {
        Group group{std::move(asset.meshes[i]), {}};
        for (const Affine& placement : placements[i]) {
            const std::size_t copied = (placements[i].size() - 1) * group.mesh.faces.size();
            if (copied > kMostCopiedTriangles && placement.is_invertible() &&
                length(placement.position) < 1e60) {
                group.placements.push_back(placement);
            } else {
                groups[0].mesh.append(group.mesh, placement);
            }
        }
        if (!group.placements.empty()) groups.push_back(std::move(group));
    }
    return groups;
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

}  // namespace

int tangent_set_of(const MaterialSpec& material) {
    for (const Property property : {Property::normal, Property::clearcoat_normal}) {
        if (material[property].texture) return material[property].texture->uv_set;
    }
    return -1;
}

PreparedAsset prepare_asset(Asset asset, const PrepareOptions& options) {
    asset = bake_pose(std::move(asset));
    parallel_for(asset.meshes.size(), [&](std::size_t i) {
        add_vertex_frames(asset.meshes[i], asset.materials, options);
    });
    const std::vector<Group> groups = group_meshes(asset);
    PreparedAsset prepared{std::move(asset), {}, {}};

    std::vector<std::shared_ptr<const PreparedMesh>> meshes(groups.size());
    parallel_for(groups.size(), [&](std::size_t i) {
        meshes[i] = std::make_shared<PreparedMesh>(prepare_mesh(groups[i].mesh));
    });
    std::size_t degenerate = 0;
    std::size_t not_finite = 0;
    for (std::size_t i = 0; i < groups.size(); ++i) {
        degenerate += groups[i].mesh.faces.size() - meshes[i]->faces - meshes[i]->not_finite_faces;
        not_finite += meshes[i]->not_finite_faces;
        if (meshes[i]->triangles.empty()) continue;
        for (const Affine& placement : groups[i].placements) {
            prepared.parts.push_back({meshes[i], placement * meshes[i]->to_source});
            add_vertices(prepared.bounds, prepared.parts.back());
        }
    }

    if (not_finite > 0) {
        prepared.warnings.push_back("dropped " + count_of(not_finite, "triangle") +
                                    " with a vertex that is not finite");
    }
    if (degenerate > 0) {
        prepared.warnings.push_back("dropped " + count_of(degenerate, "degenerate triangle"));
    }
    if (prepared.parts.empty()) {
        std::string message = "has no triangles to render";
        for (const std::string& warning : prepared.warnings) message += "; " + warning;
        throw InputError(message);
    }
    return prepared;
}

}  // namespace raymill
