#include "python/vertex_gradients.h"

#include "bvh/convert.h"

namespace raymill {
namespace {

// "normalize" moves and scales all the vertices when one on their box does. `framed` says which
// rows the box is around.
void add_gradient_of_box(std::span<const float> given, const std::vector<bool>& framed,
                         std::vector<Vec3>& gradient) {
    const auto point = [&](std::size_t row) {
        return Double3{given[3 * row], given[3 * row + 1], given[3 * row + 2]};
    };
    Box box;
    for (std::size_t row = 0; row < framed.size(); ++row) {
        if (framed[row]) box.add(point(row));
    }
    Double3 of_shift;
    double of_growth = 0;
    for (std::size_t row = 0; row < gradient.size(); ++row) {
        of_shift = of_shift + to_double(gradient[row]);
        of_growth += dot(to_double(gradient[row]), point(row) - box.center());
    }
    const Double3 size = box.size();
    const uint32_t longest = size.x == largest(size) ? 0 : (size.y == largest(size) ? 1 : 2);
    for (uint32_t face = 0; face < 6; ++face) {
        const uint32_t axis = face / 2;
        const bool is_high = face % 2 != 0;
        std::vector<std::size_t> rows;
        for (std::size_t row = 0; row < framed.size(); ++row) {
            if (framed[row] && point(row)[axis] == (is_high ? box.high : box.low)[axis])
                rows.push_back(row);
        }
        const double of_size = axis == longest ? -of_growth / size[axis] : 0;
        const double of_face = (is_high ? of_size : -of_size) - of_shift[axis] / 2;
        for (const std::size_t row : rows)
            gradient[row] +=
                unit_vector(axis) * static_cast<float>(of_face / static_cast<double>(rows.size()));
    }
}

}  // namespace

std::vector<Vec3> positions_of_instance(const GeometryTable& geometry, std::size_t instance) {
    const PosedMesh* pose = geometry.pose_of(instance);
    if (pose == nullptr || !pose->moved()) return vertex_positions(geometry.mesh_of(instance));
    const std::vector<BoundVertex>& vertices = pose->moved()->vertices;
    std::vector<Vec3> positions(vertices.size() - 1);
    for (std::size_t i = 0; i < positions.size(); ++i) positions[i] = vertices[i].frame.position;
    return positions;
}

std::vector<Vec3> gradient_of_vertices(const GeometryTable& geometry, std::size_t label,
                                       const ObjectDescription& object,
                                       const GeometryGradients& gradients, MeshStore& meshes) {
    const std::vector<float>& given = object.arrays->vertices;
    std::vector<Vec3> totals(given.size() / 3);
    std::vector<uint32_t> leaders(totals.size(), MeshTopology::kUnused);
    std::vector<bool> framed(totals.size());
    const Mat3 file_to_world = linear_part(geometry.object_to_world[label]);
    for (std::size_t i = 0; i < geometry.instances.size(); ++i) {
        if (gradients.vertices[i].empty() || geometry.instances[i].label != label) continue;
        const std::vector<uint32_t>& rows = geometry.mesh_of(i).vertex_sources;
        const auto topology = meshes.topology_of(geometry.meshes[geometry.instance_meshes[i]]);
        std::vector<Vec3> own = gradients.vertices[i];
        if (own.size() > rows.size())
            topology->add_normal_gradients(positions_of_instance(geometry, i),
                                           std::span(gradients.vertices[i]).subspan(rows.size()),
                                           own);
        const bool is_visible = geometry.is_visible(i);
        for (std::size_t vertex = 0; vertex < rows.size(); ++vertex) {
            const uint32_t weld = topology->welds()[vertex];
            if (weld == MeshTopology::kUnused) continue;
            uint32_t& leader = leaders[rows[vertex]];
            if (leader == MeshTopology::kUnused) leader = rows[weld];
            totals[leader] += transposed_times(
                file_to_world,
                transposed_times(geometry.instances[i].entry.world_to_mesh, own[vertex]));
            if (is_visible) framed[rows[vertex]] = true;
        }
    }
    std::vector<float> sharers(totals.size());
    for (const uint32_t leader : leaders) {
        if (leader != MeshTopology::kUnused) ++sharers[leader];
    }
    std::vector<Vec3> gradient(totals.size());
    for (std::size_t row = 0; row < gradient.size(); ++row) {
        if (leaders[row] != MeshTopology::kUnused)
            gradient[row] = totals[leaders[row]] / sharers[leaders[row]];
    }
    if (object.settings.normalize) add_gradient_of_box(given, framed, gradient);
    return gradient;
}

}  // namespace raymill
