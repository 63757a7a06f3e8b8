#include "assets/mesh.h"

#include <fmt/core.h>

#include "base/error.h"

namespace raymill {
namespace {

// Appends one mesh's attribute to another's. If only one of the meshes has the attribute, the
// entries for the other are filled with `absent`.
template <class Value>
void append_values(std::vector<Value>& values, std::size_t count, const std::vector<Value>& more,
                   std::size_t more_count, const Value& absent = {}) {
    if (values.empty() && more.empty()) return;
    values.resize(count, absent);
    values.insert(values.end(), more.begin(), more.end());
    values.resize(count + more_count, absent);
}

}  // namespace

void check_count(std::uint64_t count, std::uint64_t limit, const char* things) {
    if (count > limit)
        throw InputError(fmt::format("has {} {}; the limit is {}", count, things, limit));
}

bool Mesh::has_vertex_alpha() const {
    return std::ranges::any_of(colors, [](const Float4& color) { return color[3] < 1; });
}

std::uint32_t Mesh::duplicate_vertex(std::uint32_t vertex) {
    const auto repeat = [vertex](auto& values) {
        if (!values.empty()) values.push_back(values[vertex]);
    };
    repeat(positions);
    repeat(normals);
    repeat(tangents);
    repeat(uvs);
    repeat(colors);
    repeat(sources);
    return static_cast<std::uint32_t>(positions.size() - 1);
}

void Mesh::remove_faces(const std::vector<bool>& flags) {
    const auto compact = [&](auto& values) {
        std::size_t kept = 0;
        for (std::size_t i = 0; i < values.size(); ++i) {
            if (!flags[i]) values[kept++] = values[i];
        }
        values.resize(kept);
    };
    compact(faces);
    compact(materials);
    compact(smoothing_groups);
    compact(parts);
}

Mesh Mesh::split_off(const std::vector<bool>& flags) {
    constexpr std::uint32_t kNotCopied = 0xffffffffu;
    Mesh part;
    std::vector<std::uint32_t> copies(positions.size(), kNotCopied);
    const auto copy = [](const auto& from, std::size_t index, auto& to) {
        if (!from.empty()) to.push_back(from[index]);
    };
    const auto copy_of = [&](std::uint32_t vertex) {
        if (copies[vertex] != kNotCopied) return copies[vertex];
        copy(positions, vertex, part.positions);
        copy(normals, vertex, part.normals);
        copy(tangents, vertex, part.tangents);
        copy(uvs, vertex, part.uvs);
        copy(colors, vertex, part.colors);
        copy(sources, vertex, part.sources);
        return copies[vertex] = static_cast<std::uint32_t>(part.positions.size() - 1);
    };
    for (std::size_t i = 0; i < faces.size(); ++i) {
        if (!flags[i]) continue;
        part.faces.push_back({copy_of(faces[i][0]), copy_of(faces[i][1]), copy_of(faces[i][2])});
        copy(materials, i, part.materials);
        copy(smoothing_groups, i, part.smoothing_groups);
        copy(parts, i, part.parts);
    }
    remove_faces(flags);
    return part;
}

void Mesh::transform_vertex(std::size_t vertex, const Affine& transform) {
    positions[vertex] = transform.point(positions[vertex]);
    if (!normals.empty()) normals[vertex] = transform.normal(normals[vertex]);
    if (tangents.empty()) return;
    const Float4 t = tangents[vertex];
    tangents[vertex] = to_float4(normalize(transform.vector({t[0], t[1], t[2]})),
                                 transform.determinant() < 0 ? -t[3] : t[3]);
}

void Mesh::append(const Mesh& other, const Affine& transform) {
    const auto first = static_cast<std::uint32_t>(positions.size());
    const std::size_t added = other.positions.size();
    check_count(first + added, kMaxVertices, "vertices");
    check_count(faces.size() + other.faces.size(), kMaxTriangles, "triangles");
    append_values(positions, first, other.positions, added);
    append_values(normals, first, other.normals, added);
    append_values(tangents, first, other.tangents, added);
    append_values(uvs, first, other.uvs, added);
    append_values(colors, first, other.colors, added, {1, 1, 1, 1});
    append_values(sources, first, other.sources, added);
    for (std::size_t i = first; i < positions.size(); ++i) transform_vertex(i, transform);

    append_values(materials, faces.size(), other.materials, other.faces.size());
    append_values(parts, faces.size(), other.parts, other.faces.size());
    const std::size_t second = transform.determinant() < 0 ? 2 : 1;
    for (const Face& face : other.faces) {
        faces.push_back({first + face[0], first + face[second], first + face[3 - second]});
    }
}

Float4 linear_color(Double3 srgb) {
    const auto linear = [](double c) {
        return c <= 0.04045 ? c / 12.92 : std::pow((c + 0.055) / 1.055, 2.4);
    };
    return to_float4({linear(srgb.x), linear(srgb.y), linear(srgb.z)}, 1);
}

}  // namespace raymill
