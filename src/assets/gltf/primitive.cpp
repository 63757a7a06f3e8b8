#include "assets/gltf/primitive.h"

#include <fmt/core.h>

#include <numeric>

#include "assets/gltf/accessor.h"

namespace raymill::gltf {
namespace {

constexpr std::uint64_t kTriangles = 4;
constexpr std::uint64_t kStrip = 5;
constexpr std::uint64_t kFan = 6;

std::vector<Double3> vectors_of(const Table& table) {
    std::vector<Double3> vectors(table.rows());
    for (std::size_t i = 0; i < vectors.size(); ++i) vectors[i] = table.vector(i);
    return vectors;
}

std::vector<std::uint32_t> read_indices(Document& document, const Value& reference,
                                        std::size_t vertex_count) {
    std::vector<std::uint32_t> indices;
    if (!reference) {
        indices.resize(vertex_count);
        std::iota(indices.begin(), indices.end(), 0u);
        return indices;
    }
    for (const double index : read_accessor(document, reference, 1).values) {
        if (!(index >= 0 && index < static_cast<double>(vertex_count))) {
            reference.fail(
                fmt::format("uses vertex {}, but there are only {}", index, vertex_count));
        }
        indices.push_back(static_cast<std::uint32_t>(index));
    }
    return indices;
}

std::vector<Face> assemble(const std::vector<std::uint32_t>& indices, std::uint64_t mode) {
    std::vector<Face> faces;
    for (std::size_t i = 0; i + 2 < indices.size(); i += mode == kTriangles ? 3 : 1) {
        const std::size_t swapped = mode == kStrip ? i % 2 : 0;
        faces.push_back(
            {indices[mode == kFan ? 0 : i], indices[i + 1 + swapped], indices[i + 2 - swapped]});
    }
    return faces;
}

}  // namespace

std::optional<Mesh> read_primitive(Document& document, const Value& primitive) {
    const std::uint64_t mode = primitive["mode"].natural_or(kTriangles);
    if (mode > kFan) primitive["mode"].fail(fmt::format("{} is no such mode", mode));
    const Value attributes = primitive["attributes"];
    if (mode < kTriangles || !attributes["POSITION"]) return std::nullopt;

    Mesh mesh;
    mesh.positions = vectors_of(read_accessor(document, attributes["POSITION"], 3));
    if (const Value normal = attributes["NORMAL"]) {
        mesh.normals = vectors_of(read_accessor(document, normal, 3));
        if (mesh.normals.size() != mesh.positions.size())
            normal.fail("differs in count from POSITION");
    }
    mesh.faces =
        assemble(read_indices(document, primitive["indices"], mesh.positions.size()), mode);
    return mesh;
}

}  // namespace raymill::gltf
