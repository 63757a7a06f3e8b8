#include "python/deforming_mesh.h"

#include "bvh/convert.h"

namespace raymill {
namespace {

// A tree is spoiled once its nodes of some level have grown this much, beside the whole mesh.
constexpr double kMostGrowth = 1.5;

constexpr std::size_t kSampledTriangles = 1024;

}  // namespace

DeformingMesh::DeformingMesh(PreparedAsset asset)
    : asset_(std::move(asset)),
      topology_(std::make_shared<MeshTopology>(*mesh())),
      first_spreads_(spreads_of(vertex_positions(*mesh()))) {}

bool DeformingMesh::can_deform(const PreparedAsset& asset) {
    return asset.parts.size() == 1 && asset.parts[0].mesh->tangents.empty() && !asset.has_box_uvs &&
           !asset.parts[0].mesh->invisibility;
}

// Triangles that are near in the tree's order share nodes. So the mean distance between those that
// are 1, 8, 64 and so on apart stands for the size of each level's nodes.
std::vector<double> DeformingMesh::spreads_of(std::span<const Vec3> positions) const {
    const std::vector<Triangle>& triangles = mesh()->triangles;
    const auto spread = [&](std::size_t gap) {
        double total = 1e-30;
        for (std::size_t i = 0; i < triangles.size();
             i += triangles.size() / kSampledTriangles + 1) {
            const Triangle& other = triangles[(i + gap) % triangles.size()];
            total +=
                length(positions[triangles[i].rows[0].vertex] - positions[other.rows[1].vertex]);
        }
        return total;
    };
    const double whole = spread(triangles.size() / 2);
    std::vector<double> spreads;
    for (std::size_t gap = 1; 4 * gap < triangles.size(); gap *= 8)
        spreads.push_back(spread(gap) / whole);
    return spreads;
}

std::shared_ptr<const PreparedAsset> DeformingMesh::with_vertices(std::span<const float> rows,
                                                                  bool must_suit) const {
    const std::vector<uint32_t>& welds = topology_->welds();
    const auto given = [&](std::size_t vertex) {
        const float* row = &rows[3 * std::size_t{mesh()->vertex_sources[vertex]}];
        return Double3{row[0], row[1], row[2]};
    };
    Box bounds;
    for (std::size_t i = 0; i < welds.size(); ++i) {
        if (welds[i] == MeshTopology::kUnused) continue;
        if (must_suit && given(i) != given(welds[i])) return nullptr;
        bounds.add(given(i));
    }
    const Affine to_source = own_coordinates(bounds);
    const auto own = [&, scale = 1 / to_source.x.x](Double3 point) {
        return to_float((point - to_source.position) * scale);
    };
    std::vector<Vec3> positions(welds.size());
    for (std::size_t i = 0; i < welds.size(); ++i) {
        if (welds[i] != MeshTopology::kUnused) positions[i] = own(given(i));
    }
    const auto is_sound = [](double now, double first) { return now < kMostGrowth * first; };
    if (must_suit && !std::ranges::equal(spreads_of(positions), first_spreads_, is_sound))
        return nullptr;

    const auto moved = std::make_shared<MovedVertices>();
    moved->bounds = {to_double(own(bounds.low)), to_double(own(bounds.high))};
    const std::vector<Vec3> normals = mesh()->normals.empty()
                                          ? std::vector<Vec3>(positions.size())
                                          : topology_->smooth_normals(positions);
    moved->vertices.reserve(positions.size() + 1);
    for (uint32_t i = 0; i < positions.size(); ++i)
        moved->vertices.push_back({{positions[i], normals[i], {}}, i, 0});
    moved->vertices.push_back({{}, static_cast<uint32_t>(positions.size()), 0});

    const auto asset = std::make_shared<PreparedAsset>(asset_);
    asset->parts[0].mesh_to_file = to_source;
    asset->parts[0].moved = moved;
    asset->bounds = asset->visible_bounds = bounds;
    return asset;
}

}  // namespace raymill
