#include "assets/shapes.h"

#include <stdexcept>

namespace raymill {
namespace {

void add_square(Mesh& mesh, const Affine& placement) {
    const auto first = static_cast<std::uint32_t>(mesh.positions.size());
    for (const Double3 corner : {Double3{-1, -1, 0}, {1, -1, 0}, {1, 1, 0}, {-1, 1, 0}}) {
        mesh.positions.push_back(placement.point(corner));
        mesh.uvs.push_back(flipped_uv((corner.x + 1) / 2, (corner.y + 1) / 2));
    }
    mesh.faces.push_back({first, first + 1, first + 2});
    mesh.faces.push_back({first, first + 2, first + 3});
}

}  // namespace

Mesh make_rectangle() {
    Mesh mesh;
    add_square(mesh, {});
    return mesh;
}

Mesh make_cube() {
    Mesh mesh;
    for (const Double3 turn :
         {Double3{0, 0, 0}, {180, 0, 0}, {90, 0, 0}, {90, 0, 90}, {90, 0, 180}, {90, 0, 270}}) {
        add_square(mesh, euler_rotation(turn) * translation({0, 0, 1}));
    }
    return mesh;
}

Mesh make_sphere() {
    constexpr std::uint32_t kRings = 96;
    constexpr std::uint32_t kSegments = 2 * kRings;
    constexpr double kStepDegrees = 180.0 / kRings;
    Mesh mesh;
    for (std::uint32_t ring = 0; ring <= kRings; ++ring) {
        for (std::uint32_t segment = 0; segment <= kSegments; ++segment) {
            // Right angles are exact, so the copies at the seam and the poles coincide.
            mesh.positions.push_back(
                euler_rotation({0, ring * kStepDegrees, segment * kStepDegrees - 180}).z);
            mesh.uvs.push_back(flipped_uv(1.0 * segment / kSegments, 1 - 1.0 * ring / kRings));
            if (ring == kRings || segment == kSegments) continue;
            const std::uint32_t here = ring * (kSegments + 1) + segment;
            const std::uint32_t below = here + kSegments + 1;
            if (ring > 0) mesh.faces.push_back({here, below, here + 1});
            if (ring + 1 < kRings) mesh.faces.push_back({here + 1, below, below + 1});
        }
    }
    mesh.normals = mesh.positions;
    return mesh;
}

Mesh make_shape(Shape shape) {
    switch (shape) {
        case Shape::rectangle:
            return make_rectangle();
        case Shape::cube:
            return make_cube();
        case Shape::sphere:
            return make_sphere();
    }
    throw std::logic_error("unknown shape");
}

}  // namespace raymill
