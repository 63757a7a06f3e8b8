#include "assets/normals.h"

#include <tuple>

namespace raymill {
namespace {

// For each vertex, one vertex that stands for all at its position.
std::vector<std::uint32_t> weld(const std::vector<Double3>& positions) {
    std::vector<std::uint32_t> leaders(positions.size());
    std::vector<std::uint32_t> sorted;
    for (std::uint32_t i = 0; i < positions.size(); ++i) {
        leaders[i] = i;
        if (is_finite(positions[i])) sorted.push_back(i);
    }
    const auto key = [&](std::uint32_t i) {
        return std::tuple(positions[i].x, positions[i].y, positions[i].z, i);
    };
    std::sort(sorted.begin(), sorted.end(), [&](auto a, auto b) { return key(a) < key(b); });
    for (std::size_t i = 1; i < sorted.size(); ++i) {
        if (positions[sorted[i]] == positions[sorted[i - 1]]) {
            leaders[sorted[i]] = leaders[sorted[i - 1]];
        }
    }
    return leaders;
}

}  // namespace

std::vector<Double3> smooth_normals(const Mesh& mesh) {
    const std::vector<std::uint32_t> leaders = weld(mesh.positions);
    std::vector<Double3> sums(mesh.positions.size());
    for (const Face& face : mesh.faces) {
        for (std::size_t i = 0; i < 3; ++i) {
            const Double3 a = mesh.positions[face[(i + 1) % 3]] - mesh.positions[face[i]];
            const Double3 b = mesh.positions[face[(i + 2) % 3]] - mesh.positions[face[i]];
            const Double3 share =
                normalize(cross(a, b)) * std::atan2(length(cross(a, b)), dot(a, b));
            if (is_finite(share)) sums[leaders[face[i]]] = sums[leaders[face[i]]] + share;
        }
    }
    std::vector<Double3> normals(sums.size());
    for (std::size_t i = 0; i < normals.size(); ++i) normals[i] = normalize(sums[leaders[i]]);
    return normals;
}

}  // namespace raymill
