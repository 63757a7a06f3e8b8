#include "scene/prepared_mesh.h"

#include "scene/bvh.h"
#include "scene/convert.h"

namespace raymill {
namespace {

constexpr float kTriangleCost = 0.5f;

Affine own_coordinates(const Mesh& mesh) {
    Box box;
    for (const Face& face : mesh.faces) {
        for (const uint32_t vertex : face) box.add(mesh.positions[vertex]);
    }
    if (box.empty() || largest(box.size()) < 1e-60) return {};
    const double unit = std::ldexp(1.0, std::ilogb(largest(box.size())));
    return translation(box.nearest_to_origin()) * scaling({unit, unit, unit});
}

}  // namespace

PreparedMesh prepare_mesh(const Mesh& mesh) {
    PreparedMesh prepared;
    prepared.to_source = own_coordinates(mesh);
    const auto corners_of_face = [&, scale = 1 / prepared.to_source.x.x](const Face& face) {
        const auto corner = [&](std::size_t i) {
            return to_float((mesh.positions[face[i]] - prepared.to_source.position) * scale);
        };
        return Corners{corner(0), corner(1), corner(2)};
    };

    std::vector<Face> faces;
    std::vector<Bounds> boxes;
    for (const Face& face : mesh.faces) {
        const auto [a, b, c] = corners_of_face(face);
        const Vec3 area_normal = cross(b - a, c - a);
        if (!(dot(area_normal, area_normal) > 1e-36f)) continue;  // shading divides by its root
        faces.push_back(face);
        boxes.push_back({minimum(minimum(a, b), c), maximum(maximum(a, b), c)});
        prepared.bounds.add(to_double(boxes.back().low));
        prepared.bounds.add(to_double(boxes.back().high));
    }

    Bvh bvh = build_bvh(boxes, kTriangleCost, kMaxMeshDepth);
    prepared.nodes = std::move(bvh.nodes);
    prepared.triangles.reserve(faces.size());
    for (const uint32_t index : bvh.order) {
        const Face& face = faces[index];
        const auto [a, b, c] = corners_of_face(face);
        prepared.triangles.push_back(
            {{{{a.x, b.x, c.x}, face[0]}, {{a.y, b.y, c.y}, face[1]}, {{a.z, b.z, c.z}, face[2]}}});
    }
    for (const Double3 normal : mesh.normals)
        prepared.normals.push_back(to_float(normalize(normal)));
    return prepared;
}

}  // namespace raymill
