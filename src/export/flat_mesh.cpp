#include "export/flat_mesh.h"

#include <fmt/format.h>

#include "assets/uv_transform.h"
#include "bvh/convert.h"
#include "export/points.h"
#include "kernels/film/pass_buffer.h"
#include "kernels/material/texture.h"
#include "loader/overridden_asset.h"

namespace raymill {
namespace {

std::array<std::uint8_t, 3> color_at(const PreparedAsset& asset, const PreparedMesh& mesh,
                                     std::size_t triangle, std::uint32_t vertex) {
    const std::size_t slot = mesh.materials.empty() ? 0 : mesh.materials[triangle];
    const MaterialSpec& material = asset.materials[slot % asset.materials.size()];
    Vec3 color = to_float(material[Property::base_color].factor);
    if (material.vertex_colors && !mesh.colors.empty()) color = color * mesh.colors[vertex].xyz;
    const std::optional<TextureUse>& use = material[Property::base_color].texture;
    if (use && !mesh.uvs.empty()) {
        const Vec4 sets = mesh.uvs[vertex];
        const double u = use->uv_set == 0 ? sets.xyz.x : sets.xyz.z;
        const double v = use->uv_set == 0 ? sets.xyz.y : sets.w;
        const UvMatrix m = uv_matrix_of(*use);
        const auto index = [](double share, std::uint32_t size, Wrap wrap) {
            return wrapped(static_cast<float>(std::floor(share * size)), size, wrap);
        };
        const ByteImage& image = *asset.images[use->image];
        const std::uint8_t* texel =
            image.at(index(m.uu * u + m.uv * v + use->offset[0], image.width, use->wrap_u),
                     index(m.vu * u + m.vv * v + use->offset[1], image.height, use->wrap_v));
        const Double3 srgb = {texel[0] / 255.0, texel[1] / 255.0, texel[2] / 255.0};
        const Float4 linear = use->srgb ? linear_color(srgb) : to_float4(srgb, 1);
        color = color * Vec3{linear[0], linear[1], linear[2]};
    }
    return {to_byte(to_srgb(color.x)), to_byte(to_srgb(color.y)), to_byte(to_srgb(color.z))};
}

// A vertex has the colour of its first face. Without a normal, it gets the mean of its faces'.
FlatMesh flatten_part(const PreparedAsset& asset, const PreparedMesh& mesh) {
    constexpr std::uint32_t kAbsent = 0xffffffff;
    FlatMesh flat;
    std::vector<std::uint32_t> index_of;
    for (std::size_t i = 0; i < mesh.triangles.size(); ++i) {
        if (!mesh.is_original(i)) continue;
        const Corners corners = corners_of(mesh.triangles[i]);
        const std::array points = {to_double(corners.a), to_double(corners.b),
                                   to_double(corners.c)};
        Face& face = flat.faces.emplace_back();
        for (std::size_t k = 0; k < 3; ++k) {
            const std::uint32_t vertex = mesh.triangles[i].rows[k].vertex;
            if (vertex >= index_of.size()) index_of.resize(2 * std::size_t{vertex} + 1, kAbsent);
            const Double3 own = mesh.normals.empty() ? Double3{} : to_double(mesh.normals[vertex]);
            if (index_of[vertex] == kAbsent) {
                index_of[vertex] = static_cast<std::uint32_t>(flat.positions.size());
                flat.positions.push_back(points[k]);
                flat.normals.push_back(own);
                flat.colors.push_back(color_at(asset, mesh, i, vertex));
            }
            face[k] = index_of[vertex];
            if (own == Double3{})
                flat.normals[face[k]] =
                    flat.normals[face[k]] + cross(points[1] - points[0], points[2] - points[0]);
        }
    }
    return flat;
}

}  // namespace

Box FlatMesh::bounds() const {
    Box box;
    for (const Double3 position : positions) box.add(position);
    return box;
}

void FlatMesh::transform(const Affine& transform) {
    for (Double3& position : positions) position = transform.point(position);
    for (Double3& normal : normals) normal = transform.normal(normal);
    if (transform.determinant() > 0) return;
    for (Face& face : faces) std::swap(face[1], face[2]);
}

FlatMesh flatten(const PreparedAsset& asset, const ObjectMesh& object) {
    const InvisibilitySet revealed = revealed_by(&object.overrides, asset);
    FlatMesh whole;
    for (const PreparedAsset::Part& part : asset.parts) {
        if (part.mesh->invisibility && !revealed.has(*part.mesh->invisibility)) continue;
        FlatMesh flat = flatten_part(asset, *part.mesh);
        flat.transform(part.mesh_to_file);
        const auto first = static_cast<std::uint32_t>(whole.positions.size());
        for (const Face& face : flat.faces)
            whole.faces.push_back({first + face[0], first + face[1], first + face[2]});
        std::ranges::copy(flat.positions, std::back_inserter(whole.positions));
        std::ranges::copy(flat.normals, std::back_inserter(whole.normals));
        std::ranges::copy(flat.colors, std::back_inserter(whole.colors));
    }
    return whole;
}

std::string encode_ply(const FlatMesh& mesh, PlyEncoding encoding) {
    const bool is_text = encoding == PlyEncoding::ascii;
    std::string ply =
        ply_vertex_header(is_text ? "ascii" : "binary_little_endian", mesh.positions.size()) +
        fmt::format("element face {}\nproperty list uchar int vertex_indices\nend_header\n",
                    mesh.faces.size());
    const auto out = std::back_inserter(ply);
    for (std::size_t i = 0; i < mesh.positions.size(); ++i) {
        const Vec3 p = to_float(mesh.positions[i]), n = to_float(mesh.normals[i]);
        if (is_text) {
            fmt::format_to(out, "{} {} {} {} {} {} {}\n", p.x, p.y, p.z, n.x, n.y, n.z,
                           fmt::join(mesh.colors[i], " "));
        } else {
            append_binary(ply, p.x, p.y, p.z, n.x, n.y, n.z, mesh.colors[i]);
        }
    }
    for (const Face& face : mesh.faces) {
        if (is_text) {
            fmt::format_to(out, "3 {}\n", fmt::join(face, " "));
        } else {
            append_binary(ply, std::uint8_t{3}, face);
        }
    }
    return ply;
}

}  // namespace raymill
