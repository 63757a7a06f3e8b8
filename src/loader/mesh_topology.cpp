#include "loader/mesh_topology.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "base/parallel.h"

namespace raymill {
namespace {

// Maps each of the vertices to the first one that has the same key, and any other to kUnused.
template <class KeyOf>
std::vector<uint32_t> first_with_same_key(std::vector<uint32_t> vertices, std::size_t count,
                                          const KeyOf& key_of) {
    std::ranges::stable_sort(vertices, {}, key_of);
    std::vector<uint32_t> firsts(count, MeshTopology::kUnused);
    for (std::size_t i = 0; i < vertices.size(); ++i) {
        const bool is_repeat = i > 0 && key_of(vertices[i]) == key_of(vertices[i - 1]);
        firsts[vertices[i]] = is_repeat ? firsts[vertices[i - 1]] : vertices[i];
    }
    return firsts;
}

// A caller's vertex colours may differ wherever its rows do.
bool look_alike(const PreparedMesh& mesh, uint32_t a, uint32_t b) {
    const auto agree = [&](const auto& values) {
        using Bytes = std::array<char, sizeof(values[0])>;
        return values.empty() || std::bit_cast<Bytes>(values[a]) == std::bit_cast<Bytes>(values[b]);
    };
    return agree(mesh.normals) && agree(mesh.uvs) && agree(mesh.colors) &&
           agree(mesh.vertex_sources);
}

}  // namespace

// A triangle's unit normal, and the angle at each corner. All are 0 if it has no area.
struct MeshTopology::Wedges {
    Wedges(const Facet& facet, Points positions) {
        for (std::size_t i = 0; i < 3; ++i)
            sides[i] =
                positions[facet.vertices[(i + 2) % 3]] - positions[facet.vertices[(i + 1) % 3]];
        const Vec3 area_normal = cross(sides[0], sides[1]);
        double_area = length(area_normal);
        if (!(double_area > 1e-18f)) return;
        normal = area_normal / double_area;
        const auto angle = [&](std::size_t i) {
            return std::atan2(double_area, -dot(sides[(i + 1) % 3], sides[(i + 2) % 3]));
        };
        angles = {angle(0), angle(1), angle(2)};
    }

    std::array<Vec3, 3> sides{};  // opposite each corner
    float double_area = 0;
    Vec3 normal{}, angles{};
};

std::vector<Vec3> vertex_positions(const PreparedMesh& mesh) {
    std::vector<Vec3> positions(std::max(mesh.normals.size(), mesh.vertex_sources.size()));
    for (const Triangle& triangle : mesh.triangles) {
        for (uint32_t i = 0; i < 3; ++i) {
            const Triangle::Row* rows = triangle.rows;
            if (rows[i].vertex >= positions.size()) positions.resize(rows[i].vertex + 1);
            positions[rows[i].vertex] = {component(rows[0].corners, i),
                                         component(rows[1].corners, i),
                                         component(rows[2].corners, i)};
        }
    }
    return positions;
}

MeshTopology::MeshTopology(const PreparedMesh& mesh) {
    const std::vector<Vec3> positions = vertex_positions(mesh);
    std::vector<bool> is_used(positions.size());
    for (uint32_t i = 0; i < mesh.triangles.size(); ++i) {
        const Triangle::Row* rows = mesh.triangles[i].rows;
        if (mesh.is_original(i))
            facets_.push_back({{rows[0].vertex, rows[1].vertex, rows[2].vertex}, i});
        for (std::size_t corner = 0; corner < 3; ++corner) is_used[rows[corner].vertex] = true;
    }
    std::ranges::sort(facets_, {}, &Facet::vertices);
    std::vector<uint32_t> used;
    for (uint32_t i = 0; i < is_used.size(); ++i) {
        if (is_used[i]) used.push_back(i);
    }
    welds_ = first_with_same_key(std::move(used), positions.size(), [&](uint32_t i) {
        return std::array{positions[i].x, positions[i].y, positions[i].z};
    });
    find_edges(mesh);
    if (!mesh.normals.empty()) group_normals(mesh, positions);
}

void MeshTopology::find_edges(const PreparedMesh& mesh) {
    // This has a side's two welded ends, and then three times its facet plus the opposite corner.
    std::vector<std::array<uint32_t, 3>> sides;
    sides.reserve(3 * facets_.size());
    const auto end_of = [&](uint32_t side, uint32_t end) {
        return facets_[side / 3].vertices[(side + 1 + end) % 3];
    };
    for (uint32_t side = 0; side < 3 * facets_.size(); ++side) {
        const uint32_t a = welds_[end_of(side, 0)], b = welds_[end_of(side, 1)];
        if (a != b) sides.push_back({std::min(a, b), std::max(a, b), side});
    }
    std::ranges::sort(sides);
    for (std::size_t first = 0, end = 0; first < sides.size(); first = end) {
        const auto [from, to, own] = sides[first];
        while (end < sides.size() && sides[end][0] == from && sides[end][1] == to) ++end;
        EdgeSlot slot{facets_[own / 3].triangle, EdgeSlot::kNoTriangle, 1,
                      static_cast<uint8_t>(own % 3)};
        if (end - first == 2) {
            const uint32_t other = sides[first + 1][2];
            slot.neighbour = facets_[other / 3].triangle;
            slot.neighbours_opposite = static_cast<uint8_t>(other % 3);
            slot.is_seam = !look_alike(mesh, end_of(own, 0), end_of(other, 1)) ||
                           !look_alike(mesh, end_of(own, 1), end_of(other, 0)) ||
                           (!mesh.materials.empty() &&
                            mesh.materials[slot.triangle] != mesh.materials[slot.neighbour]);
        }
        edges_.push_back({from, to, slot});
    }
}

// Where faces are wound inconsistently, the mesh's normal counts some of them from behind.
void MeshTopology::group_normals(const PreparedMesh& mesh, Points positions) {
    std::vector<uint32_t> smooth;
    for (uint32_t i = 0; i < welds_.size(); ++i) {
        if (welds_[i] != kUnused && dot(mesh.normals[i], mesh.normals[i]) > 0) smooth.push_back(i);
    }
    normal_groups_ = first_with_same_key(std::move(smooth), welds_.size(), [&](uint32_t i) {
        return std::tuple(welds_[i], mesh.normals[i].x, mesh.normals[i].y, mesh.normals[i].z);
    });
    const std::vector<Vec3> plain = smooth_normals(positions);
    for (Facet& facet : facets_) {
        const auto sign = [&](std::size_t corner) {
            const uint32_t vertex = facet.vertices[corner];
            return dot(plain[vertex], mesh.normals[vertex]) < 0.999f &&
                           dot(Wedges(facet, positions).normal, mesh.normals[vertex]) < 0
                       ? -1.0f
                       : 1.0f;
        };
        facet.signs = {sign(0), sign(1), sign(2)};
    }
}

std::vector<EdgeSlot> MeshTopology::edge_slots(Points positions) const {
    std::vector<float> lengths(edges_.size());
    std::ranges::transform(edges_, lengths.begin(), [&](const Edge& edge) {
        return length(positions[edge.to] - positions[edge.from]);
    });
    const double total = std::accumulate(lengths.begin(), lengths.end(), 0.0);
    const double slots_per_length = total > 0 ? static_cast<double>(edges_.size()) / total : 0;
    std::vector<EdgeSlot> slots;
    slots.reserve(2 * edges_.size());
    for (std::size_t i = 0; i < edges_.size(); ++i) {
        EdgeSlot slot = edges_[i].slot;
        slot.slot_count =
            std::max(static_cast<uint32_t>(std::lrint(lengths[i] * slots_per_length)), 1u);
        for (uint32_t copy = 0; copy < slot.slot_count; ++copy) slots.push_back(slot);
    }
    return slots;
}

std::vector<Vec3> MeshTopology::normal_sums(Points positions) const {
    std::vector<std::pair<Vec3, Vec3>> shares(facets_.size());  // a normal and its three weights
    parallel_for_each(facets_.size(), [&](std::size_t i) {
        const Wedges wedges(facets_[i], positions);
        shares[i] = {wedges.normal, wedges.angles * facets_[i].signs};
    });
    std::vector<Vec3> sums(positions.size());
    for (std::size_t i = 0; i < facets_.size(); ++i) {
        for (uint32_t corner = 0; corner < 3; ++corner) {
            if (const uint32_t group = normal_groups_[facets_[i].vertices[corner]];
                group != kUnused)
                sums[group] += shares[i].first * component(shares[i].second, corner);
        }
    }
    return sums;
}

std::vector<Vec3> MeshTopology::smooth_normals(Points positions) const {
    const std::vector<Vec3> sums = normal_sums(positions);
    std::vector<Vec3> normals(positions.size());
    for (std::size_t i = 0; i < normals.size(); ++i) {
        const uint32_t group = normal_groups_[i];
        if (group != kUnused && length(sums[group]) > 1e-6f) normals[i] = normalize(sums[group]);
    }
    return normals;
}

void MeshTopology::add_normal_gradients(Points positions, Points of_normals,
                                        std::span<Vec3> of_positions) const {
    const std::vector<Vec3> sums = normal_sums(positions);
    std::vector<Vec3> of_sums(positions.size());
    for (std::size_t i = 0; i < of_sums.size(); ++i) {
        const uint32_t group = normal_groups_[i];
        if (group != kUnused && length(sums[group]) > 1e-6f)
            of_sums[group] += across(of_normals[i], normalize(sums[group])) / length(sums[group]);
    }
    std::vector<std::array<Vec3, 3>> of_corners(facets_.size());
    parallel_for_each(facets_.size(), [&](std::size_t index) {
        const Facet& facet = facets_[index];
        const Wedges wedges(facet, positions);
        if (!(sum(wedges.angles) > 0)) return;
        std::array<Vec3, 3>& own = of_corners[index];
        Vec3 of_normal{};
        for (uint32_t i = 0; i < 3; ++i) {
            const uint32_t group = normal_groups_[facet.vertices[i]];
            if (group == kUnused) continue;
            const Vec3 of_sum = of_sums[group] * component(facet.signs, i);
            of_normal += of_sum * component(wedges.angles, i);
            // The angle opens as either of its sides turns outwards.
            for (const uint32_t end : {(i + 1) % 3, (i + 2) % 3}) {
                const Vec3 side = wedges.sides[3 - i - end];
                const Vec3 opening =
                    cross(side, wedges.normal) * (dot(of_sum, wedges.normal) / dot(side, side));
                own[end] += opening;
                own[i] += -opening;
            }
        }
        for (uint32_t i = 0; i < 3; ++i)
            own[i] += cross(across(of_normal, wedges.normal), wedges.sides[i]) / wedges.double_area;
    });
    for (std::size_t i = 0; i < facets_.size(); ++i) {
        for (std::size_t corner = 0; corner < 3; ++corner)
            of_positions[facets_[i].vertices[corner]] += of_corners[i][corner];
    }
}

}  // namespace raymill
