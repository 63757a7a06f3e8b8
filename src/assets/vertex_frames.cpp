#include "assets/vertex_frames.h"

#include <numeric>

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

    // Adds `direction` to `sum`, as a unit vector times the corner's angle.
    void add_to(Double3& sum, Double3 direction) const {
        const Double3 share = normalize(direction) * std::atan2(length(cross(a, b)), dot(a, b));
        if (is_finite(share)) sum = sum + share;
    }
};

}  // namespace

std::vector<Double3> smooth_normals(const Mesh& mesh) {
    const std::vector<std::uint32_t> leaders = weld(mesh.positions.size(), [&](std::uint32_t i) {
        const Double3 p = mesh.positions[i];
        return std::array{p.x, p.y, p.z};
    });
    std::vector<Double3> sums(mesh.positions.size());
    for (const Face& face : mesh.faces) {
        for (std::size_t i = 0; i < 3; ++i) {
            const Wedge corner(mesh, face, i);
            corner.add_to(sums[leaders[face[i]]], cross(corner.a, corner.b));
        }
    }
    std::vector<Double3> normals(sums.size());
    for (std::size_t i = 0; i < normals.size(); ++i) normals[i] = normalize(sums[leaders[i]]);
    return normals;
}

void add_tangents(Mesh& mesh, std::size_t uv_set) {
    const std::size_t count = mesh.positions.size();
    const auto normal_at = [&](std::size_t i) {
        return mesh.normals.empty() ? Double3{} : normalize(mesh.normals[i]);
    };
    const auto uv_at = [&](std::size_t i) {
        return Double3{mesh.uvs[i][2 * uv_set], mesh.uvs[i][2 * uv_set + 1], 0};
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
