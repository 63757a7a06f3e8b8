#include "loader/prepared_mesh.h"

#include "bvh/bvh.h"
#include "bvh/convert.h"
#include "bvh/presplit.h"

namespace raymill {
namespace {

constexpr float kTriangleCost = 0.5f;

bool is_usable(const Mesh& mesh, const Face& face) {
    return std::all_of(face.begin(), face.end(), [&](uint32_t vertex) {
        return length(mesh.positions[vertex]) < 1e60;
    });  // the comparison is false for NaN too
}

Box usable_bounds(const Mesh& mesh) {
    Box box;
    for (const Face& face : mesh.faces) {
        if (!is_usable(mesh, face)) continue;
        for (const uint32_t vertex : face) box.add(mesh.positions[vertex]);
    }
    return box;
}

// Clamps the values and replaces NaN by 0, so that shading gets usable numbers from any file.
std::vector<Vec4> within(const std::vector<Float4>& values, float least, float most) {
    std::vector<Vec4> result(values.size());
    std::transform(values.begin(), values.end(), result.begin(), [&](Float4 v) {
        for (float& x : v) x = std::isnan(x) ? 0 : std::clamp(x, least, most);
        return reinterpret_bits<Vec4>(v);
    });
    return result;
}

std::vector<uint32_t> first_copies(const std::vector<uint32_t>& order, const Pieces& pieces) {
    std::vector<uint32_t> first(pieces.triangles.back() + 1);
    for (auto i = static_cast<uint32_t>(order.size()); i-- > 0;)
        first[pieces.triangles[order[i]]] = i;
    std::vector<uint32_t> copies(order.size());
    for (std::size_t i = 0; i < order.size(); ++i) copies[i] = first[pieces.triangles[order[i]]];
    return copies;
}

}  // namespace

Affine own_coordinates(const Box& bounds) {
    if (bounds.empty() || largest(bounds.size()) < 1e-60) return {};
    const double unit = std::ldexp(1.0, std::ilogb(largest(bounds.size())));
    return translation(bounds.nearest_to_origin()) * scaling({unit, unit, unit});
}

void measure_materials(PreparedMesh& mesh) {
    std::vector<MaterialExtent> extents(
        mesh.materials.empty() ? 1 : std::ranges::max(mesh.materials) + 1);
    for (std::size_t i = 0; i < mesh.triangles.size(); ++i) {
        const auto [a, b, c] = corners_of(mesh.triangles[i]);
        if (!mesh.is_original(i)) continue;
        MaterialExtent& extent = extents[mesh.materials.empty() ? 0 : mesh.materials[i]];
        extent.area += length(cross(b - a, c - a)) / 2;
        ++extent.faces;
    }
    mesh.used_materials.clear();
    mesh.material_extents.clear();
    for (uint32_t slot = 0; slot < extents.size(); ++slot) {
        if (extents[slot].faces == 0) continue;
        mesh.used_materials.push_back(slot);
        mesh.material_extents.push_back(extents[slot]);
    }
}

PreparedMesh prepare_mesh(const Mesh& mesh, std::vector<uint32_t>* source_faces,
                          const std::vector<Double3>* shifts) {
    PreparedMesh prepared;
    prepared.to_source = own_coordinates(usable_bounds(mesh));
    const auto corners_of_face = [&, scale = 1 / prepared.to_source.x.x](const Face& face) {
        const auto corner = [&](std::size_t i) {
            return to_float((mesh.positions[face[i]] - prepared.to_source.position) * scale);
        };
        return Corners{corner(0), corner(1), corner(2)};
    };

    std::vector<uint32_t> faces;
    std::vector<Corners> corners;
    faces.reserve(mesh.faces.size());
    corners.reserve(mesh.faces.size());
    for (uint32_t face = 0; face < mesh.faces.size(); ++face) {
        if (!is_usable(mesh, mesh.faces[face])) {
            ++prepared.not_finite_faces;
            continue;
        }
        const auto [a, b, c] = corners_of_face(mesh.faces[face]);
        const Vec3 area_normal = cross(b - a, c - a);
        // Shading divides by the area.
        if (shifts == nullptr && !(dot(area_normal, area_normal) > 1e-36f)) continue;
        faces.push_back(face);
        corners.push_back({a, b, c});
        for (const Vec3 corner : {a, b, c}) prepared.bounds.add(to_double(corner));
    }

    Pieces pieces = shifts == nullptr ? presplit(corners) : Pieces{};
    for (uint32_t i = 0; shifts != nullptr && i < corners.size(); ++i) {
        const Vec3 shift =
            to_float((*shifts)[mesh.faces[faces[i]][0]] * (1 / prepared.to_source.x.x));
        Bounds& box = pieces.boxes.emplace_back();
        for (const Vec3 corner : {corners[i].a, corners[i].b, corners[i].c})
            box.add(corner + shift);
        pieces.triangles.push_back(i);
    }
    corners = std::vector<Corners>();  // frees the memory before the builder takes its own
    Bvh bvh = build_bvh(pieces.boxes, kTriangleCost, kMaxMeshDepth);
    prepared.nodes = std::move(bvh.nodes);
    prepared.faces = faces.size();
    if (bvh.order.size() > faces.size()) prepared.originals = first_copies(bvh.order, pieces);
    prepared.triangles.reserve(bvh.order.size());
    for (const uint32_t piece : bvh.order) {
        const uint32_t index = pieces.triangles[piece];
        const Face& face = mesh.faces[faces[index]];
        if (source_faces != nullptr) source_faces->push_back(faces[index]);
        if (!mesh.materials.empty()) prepared.materials.push_back(mesh.materials[faces[index]]);
        const auto [a, b, c] = corners_of_face(face);
        prepared.triangles.push_back(
            {{{{a.x, b.x, c.x}, face[0]}, {{a.y, b.y, c.y}, face[1]}, {{a.z, b.z, c.z}, face[2]}}});
    }
    prepared.normals.reserve(mesh.normals.size());
    for (const Double3 normal : mesh.normals)
        prepared.normals.push_back(to_float(normalize(normal)));
    prepared.uvs = within(mesh.uvs, -1e9f, 1e9f);
    prepared.colors = within(mesh.colors, 0, 1);
    prepared.tangents = within(mesh.tangents, -1e9f, 1e9f);
    prepared.vertex_sources = mesh.sources;
    measure_materials(prepared);
    return prepared;
}

}  // namespace raymill
