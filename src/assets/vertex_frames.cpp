#include "assets/vertex_frames.h"

#include <map>
#include <numeric>
#include <unordered_map>

#include "assets/doubled_faces.h"
#include "assets/vertex_fan.h"

namespace raymill {
namespace {

// Maps each vertex to the first vertex that has the same key. A key is an array of numbers.
template <class KeyOf>
std::vector<std::uint32_t> weld(std::size_t count, const KeyOf& key_of) {
    std::vector<std::uint32_t> leaders(count);
    std::iota(leaders.begin(), leaders.end(), 0u);
    std::vector<std::uint32_t> sorted;
    for (const std::uint32_t i : leaders) {
        const auto key = key_of(i);
        if (std::isfinite(std::accumulate(key.begin(), key.end(), 0.0))) sorted.push_back(i);
    }
    std::stable_sort(sorted.begin(), sorted.end(),
                     [&](auto a, auto b) { return key_of(a) < key_of(b); });
    for (std::size_t i = 1; i < sorted.size(); ++i) {
        if (key_of(sorted[i]) == key_of(sorted[i - 1])) leaders[sorted[i]] = leaders[sorted[i - 1]];
    }
    return leaders;
}

// The two edges that leave one corner of a face.
struct Wedge {
    Double3 a, b;

    Wedge(const Mesh& mesh, const Face& face, std::size_t i)
        : a(mesh.positions[face[(i + 1) % 3]] - mesh.positions[face[i]]),
          b(mesh.positions[face[(i + 2) % 3]] - mesh.positions[face[i]]) {}

    double angle() const { return std::atan2(length(cross(a, b)), dot(a, b)); }

    // Adds `direction` to `sum`, as a unit vector times the corner's angle. Returns that angle.
    double add_to(Double3& sum, Double3 direction) const {
        const double weight = angle();
        const Double3 share = normalize(direction) * weight;
        if (!is_finite(share)) return 0;
        sum = sum + share;
        return weight;
    }
};

// Splits the vertices until each belongs to faces of one group, and returns each vertex's group.
template <class GroupOf>
std::vector<std::uint32_t> separate_groups(Mesh& mesh, const GroupOf& group_of_face) {
    std::vector<std::uint32_t> groups(mesh.positions.size());
    std::vector<bool> is_taken(mesh.positions.size());
    std::unordered_map<std::uint64_t, std::uint32_t> copies;  // by vertex and group
    for (std::size_t i = 0; i < mesh.faces.size(); ++i) {
        const std::uint32_t group = group_of_face(i);
        for (std::uint32_t& vertex : mesh.faces[i]) {
            if (!is_taken[vertex]) groups[vertex] = group;
            is_taken[vertex] = true;
            if (groups[vertex] == group) continue;
            const auto [copy, is_new] = copies.try_emplace(std::uint64_t{vertex} << 32 | group);
            if (is_new) {
                copy->second = mesh.duplicate_vertex(vertex);
                groups.push_back(group);
            }
            vertex = copy->second;
        }
    }
    return groups;
}

// Says how far the plain mean of the faces around a vertex can be trusted.
enum class MeanNormal : std::uint8_t { sound, partly_cancelled, doubled };

// Computes the normals again at those vertices whose faces are doubled or wound inconsistently.
void mend_cancelled_normals(Mesh& mesh, const std::vector<std::uint32_t>& leaders,
                            const std::vector<MeanNormal>& means) {
    std::vector<std::array<std::uint32_t, 3>> corners;  // the leader, the face and the corner
    for (std::uint32_t face = 0; face < mesh.faces.size(); ++face) {
        for (std::uint32_t i = 0; i < 3; ++i) {
            const std::uint32_t leader = leaders[mesh.faces[face][i]];
            if (means[leader] != MeanNormal::sound &&
                normalize(mesh.area_normal(mesh.faces[face])) != Double3{})
                corners.push_back({leader, face, i});
        }
    }
    std::sort(corners.begin(), corners.end());

    std::vector<std::uint32_t> names = leaders;  // grows as vertices are split
    std::vector<FanFace> fan;
    std::map<std::pair<std::uint32_t, std::array<double, 3>>, std::uint32_t> copies;
    for (std::size_t first = 0; first < corners.size(); first += fan.size()) {
        const std::uint32_t leader = corners[first][0];
        fan.clear();
        for (std::size_t k = first; k < corners.size() && corners[k][0] == leader; ++k) {
            const Face& face = mesh.faces[corners[k][1]];
            const std::uint32_t i = corners[k][2];
            fan.push_back({{names[face[(i + 1) % 3]], names[face[(i + 2) % 3]]},
                           normalize(mesh.area_normal(face)),
                           Wedge(mesh, face, i).angle()});
        }
        if (means[leader] != MeanNormal::doubled && !has_inconsistent_winding(fan)) continue;
        const std::vector<Double3> normals = normals_around_vertex(fan);
        copies.clear();
        for (std::size_t k = 0; k < fan.size(); ++k) {
            std::uint32_t& vertex = mesh.faces[corners[first + k][1]][corners[first + k][2]];
            const Double3 n = normals[k];
            const auto [copy, is_new] = copies.try_emplace({vertex, {n.x, n.y, n.z}});
            if (is_new) {
                copy->second = mesh.duplicate_vertex(vertex);
                mesh.normals.back() = n;
                names.push_back(leader);
            }
            vertex = copy->second;
        }
    }
}

// A coarse mesh may rightly have a normal that leans a little behind a face. So only normals that
// are far on either side of the face, and that point away from each other, count as opposed.
bool has_opposed_normals(const Mesh& mesh, const Face& face) {
    for (std::size_t i = 0; i < 3; ++i) {
        const Double3 a = mesh.normals[face[i]];
        const Double3 b = mesh.normals[face[(i + 1) % 3]];
        if (!(dot(a, b) < 0)) continue;
        const Double3 front = normalize(mesh.area_normal(face));
        const double cos_a = dot(normalize(a), front);
        const double cos_b = dot(normalize(b), front);
        if (std::min(cos_a, cos_b) < -0.5 && std::max(cos_a, cos_b) > 0.5) return true;
    }
    return false;
}

// Returns, for each vertex, the index of a material whose matrix applies to it. The list is empty
// if no face has its UVs transformed.
std::vector<std::uint32_t> separate_uv_matrices(Mesh& mesh, const std::vector<UvMatrix>& matrices) {
    const auto is_turned = [&](std::size_t face) {
        return matrices[mesh.material_of(face)] != UvMatrix{};
    };
    for (std::size_t face = 0; face < mesh.faces.size(); ++face) {
        if (is_turned(face))
            return separate_groups(mesh, [&](std::size_t i) { return mesh.material_of(i); });
    }
    return {};
}

}  // namespace

void add_smooth_normals(Mesh& mesh) {
    const bool has_groups = !mesh.smoothing_groups.empty();
    const std::vector<std::uint32_t> groups = separate_groups(
        mesh, [&](std::size_t face) { return has_groups ? mesh.smoothing_groups[face] : 1; });
    const std::vector<std::uint32_t> leaders = weld(groups.size(), [&](std::uint32_t i) {
        const Double3 p = mesh.positions[i];
        return std::array{p.x, p.y, p.z, has_groups ? groups[i] : 0.0};
    });
    std::vector<Double3> sums(groups.size());
    std::vector<double> angles(groups.size());
    for (const Face& face : mesh.faces) {
        for (std::size_t i = 0; i < 3 && groups[face[i]] != 0; ++i) {
            const Wedge corner(mesh, face, i);
            const std::uint32_t leader = leaders[face[i]];
            angles[leader] += corner.add_to(sums[leader], cross(corner.a, corner.b));
        }
    }
    mesh.normals.resize(groups.size());
    std::vector<MeanNormal> means(groups.size(), MeanNormal::sound);
    for (std::size_t i = 0; i < groups.size(); ++i) {
        mesh.normals[i] = normalize(sums[leaders[i]]);
        if (length(sums[i]) < 0.9 * angles[i]) means[i] = MeanNormal::partly_cancelled;
    }
    for (const std::uint32_t face : find_doubled_faces(mesh)) {
        for (const std::uint32_t vertex : mesh.faces[face]) {
            if (groups[vertex] != 0) means[leaders[vertex]] = MeanNormal::doubled;
        }
    }
    mend_cancelled_normals(mesh, leaders, means);
}

void align_opposed_normals(Mesh& mesh) {
    if (mesh.normals.empty()) return;
    std::unordered_map<std::uint32_t, std::uint32_t> reversed;  // the copy of each vertex
    for (Face& face : mesh.faces) {
        if (!has_opposed_normals(mesh, face)) continue;
        const Double3 front = mesh.area_normal(face);
        for (std::uint32_t& vertex : face) {
            if (!(dot(mesh.normals[vertex], front) < 0)) continue;
            const auto [copy, is_new] = reversed.try_emplace(vertex);
            if (is_new) {
                copy->second = mesh.duplicate_vertex(vertex);
                mesh.normals.back() = -mesh.normals.back();
            }
            vertex = copy->second;
        }
    }
}

void add_tangents(Mesh& mesh, std::size_t uv_set, const std::vector<UvMatrix>& matrices) {
    const std::vector<std::uint32_t> materials = separate_uv_matrices(mesh, matrices);
    const std::size_t count = mesh.positions.size();
    const auto normal_at = [&](std::size_t i) {
        return mesh.normals.empty() ? Double3{} : normalize(mesh.normals[i]);
    };
    const auto uv_at = [&](std::size_t i) {
        const double u = mesh.uvs[i][2 * uv_set];
        const double v = mesh.uvs[i][2 * uv_set + 1];
        if (materials.empty()) return Double3{u, v, 0};
        const UvMatrix& m = matrices[materials[i]];
        return Double3{m.uu * u + m.uv * v, m.vu * u + m.vv * v, 0};
    };
    const std::vector<std::uint32_t> leaders = weld(count, [&](std::uint32_t i) {
        const Double3 p = mesh.positions[i];
        const Double3 n = mesh.normals.empty() ? Double3{} : mesh.normals[i];
        return std::array{p.x, p.y, p.z, n.x, n.y, n.z, uv_at(i).x, uv_at(i).y};
    });

    // For each handedness, an input vertex has its own sum of tangents and its own output vertex.
    constexpr std::uint32_t kUnused = 0xffffffffu;
    std::vector<std::array<Double3, 2>> sums(count);
    std::vector<std::array<std::uint32_t, 2>> versions(count, {kUnused, kUnused});
    for (Face& face : mesh.faces) {
        const Double3 s = uv_at(face[1]) - uv_at(face[0]);
        const Double3 t = uv_at(face[2]) - uv_at(face[0]);
        const Wedge first(mesh, face, 0);
        // v runs down the image and the bitangent up, so an unmirrored face has a negative UV area.
        const double area = cross(s, t).z;
        const Double3 along_u = (first.a * t.y - first.b * s.y) * area;
        for (std::size_t i = 0; i < 3; ++i) {
            const std::uint32_t vertex = face[i];
            const Double3 normal = normal_at(vertex);
            const std::size_t hand = area > 0 ? 1 : 0;
            Wedge(mesh, face, i)
                .add_to(sums[leaders[vertex]][hand], along_u - normal * dot(normal, along_u));
            std::uint32_t& version = versions[vertex][hand];
            if (version == kUnused)
                version =
                    versions[vertex][1 - hand] == kUnused ? vertex : mesh.duplicate_vertex(vertex);
            face[i] = version;
        }
    }
    mesh.tangents.resize(mesh.positions.size());
    for (std::size_t vertex = 0; vertex < count; ++vertex) {
        for (std::size_t hand = 0; hand < 2; ++hand) {
            if (versions[vertex][hand] == kUnused) continue;
            mesh.tangents[versions[vertex][hand]] =
                to_float4(normalize(sums[leaders[vertex]][hand]), hand == 0 ? 1 : -1);
        }
    }
}

}  // namespace raymill
