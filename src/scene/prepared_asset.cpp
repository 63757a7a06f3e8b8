#include "scene/prepared_asset.h"

#include "assets/normals.h"
#include "base/error.h"
#include "base/parallel.h"
#include "base/text.h"

namespace raymill {
namespace {

// Parts of a file overlap, and one tree over all their triangles is much faster to trace than a
// tree of trees. So a mesh is instanced only where that saves more triangles than this.
constexpr std::size_t kMostCopiedTriangles = 2048;

bool is_usable(Double3 point) { return length(point) < 1e60; }  // false for NaN too

std::size_t drop_unusable_faces(Mesh& mesh) {
    return std::erase_if(mesh.faces, [&](const Face& face) {
        return !std::all_of(face.begin(), face.end(),
                            [&](uint32_t vertex) { return is_usable(mesh.positions[vertex]); });
    });
}

void append(Mesh& merged, const Mesh& mesh, const Affine& transform) {
    const auto first = static_cast<uint32_t>(merged.positions.size());
    check_count(first + mesh.positions.size(), kMaxVertices, "vertices");
    check_count(merged.faces.size() + mesh.faces.size(), kMaxTriangles, "triangles");
    for (const Double3 position : mesh.positions)
        merged.positions.push_back(transform.point(position));
    if (!mesh.normals.empty()) merged.normals.resize(first);
    for (const Double3 normal : mesh.normals) merged.normals.push_back(transform.normal(normal));
    if (!merged.normals.empty()) merged.normals.resize(merged.positions.size());
    // A mirroring reverses the winding, and the outside must stay the front.
    const std::size_t second = transform.determinant() < 0 ? 2 : 1;
    for (const Face& face : mesh.faces) {
        merged.faces.push_back({first + face[0], first + face[second], first + face[3 - second]});
    }
}

struct Group {
    Mesh mesh;
    std::vector<Affine> placements;
};

// The first group is all that is not instanced, in the file's coordinates.
std::vector<Group> group_meshes(Asset& asset) {
    std::vector<std::vector<Affine>> placements(asset.meshes.size());
    for (const Placement& placement : asset.placements) {
        placements[placement.mesh].push_back(placement.mesh_to_file);
    }
    std::vector<Group> groups = {{{}, {Affine{}}}};
    for (std::size_t i = 0; i < asset.meshes.size(); ++i) {
        Group group{std::move(asset.meshes[i]), {}};
        for (const Affine& placement : placements[i]) {
            const std::size_t copied = (placements[i].size() - 1) * group.mesh.faces.size();
            if (copied > kMostCopiedTriangles && placement.is_invertible() &&
                is_usable(placement.position)) {
                group.placements.push_back(placement);
            } else {
                append(groups[0].mesh, group.mesh, placement);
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
    widened.add(loose.low);
    widened.add(loose.high);
    if (widened.low == bounds.low && widened.high == bounds.high) return;
    for (const Triangle& triangle : part.mesh->triangles) {
        const Corners corners = corners_of(triangle);
        for (const Vec3 p : {corners.a, corners.b, corners.c}) {
            bounds.add(transform.point({p.x, p.y, p.z}));
        }
    }
}

}  // namespace

PreparedAsset prepare_asset(Asset asset, bool smooth) {
    PreparedAsset prepared{{}, {}, std::move(asset.warnings), asset.hash};
    for (Mesh& mesh : asset.meshes) {
        if (smooth && mesh.normals.empty()) mesh.normals = smooth_normals(mesh);
    }
    std::vector<Group> groups = group_meshes(asset);
    std::size_t not_finite = 0;
    for (Group& group : groups) not_finite += drop_unusable_faces(group.mesh);

    std::vector<std::shared_ptr<const PreparedMesh>> meshes(groups.size());
    parallel_for(groups.size(), [&](std::size_t i) {
        meshes[i] = std::make_shared<PreparedMesh>(prepare_mesh(groups[i].mesh));
    });
    std::size_t degenerate = 0;
    for (std::size_t i = 0; i < groups.size(); ++i) {
        degenerate += groups[i].mesh.faces.size() - meshes[i]->triangles.size();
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
