#include "assets/box_projection.h"

namespace raymill {
namespace {

// The directions of an image's right and top on each side, as seen from outside the box.
constexpr std::array<std::array<Double3, 2>, 6> kBoxSides = {{
    {{{0, 1, 0}, {0, 0, 1}}},
    {{{0, -1, 0}, {0, 0, 1}}},
    {{{-1, 0, 0}, {0, 0, 1}}},
    {{{1, 0, 0}, {0, 0, 1}}},
    {{{1, 0, 0}, {0, 1, 0}}},
    {{{1, 0, 0}, {0, -1, 0}}},
}};

// A later axis must be clearly nearer, so that rounding cannot split a wall at 45 degrees.
std::size_t side_facing(Double3 normal) {
    std::size_t axis = 0;
    for (std::size_t other = 1; other < 3; ++other) {
        if (std::abs(normal[other]) > 1.001 * std::abs(normal[axis])) axis = other;
    }
    return 2 * axis + (normal[axis] < 0 ? 1 : 0);
}

}  // namespace

std::vector<Mesh> project_from_box(Mesh mesh, const Affine& to_box, const Box& box) {
    std::vector<Mesh> sides;
    for (const auto& [right, top] : kBoxSides) {
        std::vector<bool> flags;
        flags.reserve(mesh.faces.size());
        for (const Face& face : mesh.faces)
            flags.push_back(side_facing(to_box.vector(mesh.area_normal(face))) == sides.size());
        Mesh& side = sides.emplace_back(mesh.split_off(flags));
        side.uvs.resize(side.positions.size());
        for (std::size_t i = 0; i < side.uvs.size(); ++i) {
            const Double3 point = to_box.point(side.positions[i]);
            const auto along = [&](Double3 direction) {
                return dot(point, direction) -
                       std::min(dot(box.low, direction), dot(box.high, direction));
            };
            const Float4 own = to_float4({along(right), along(-top), along(right)}, along(-top));
            Float4& uv = side.uvs[i];
            uv = mesh.uvs.empty() ? own : Float4{uv[0], uv[1], own[0], own[1]};
        }
    }
    return sides;
}

}  // namespace raymill
