#include "scene/instances.h"

#include "assets/shapes.h"
#include "bvh/bvh.h"
#include "loader/convert.h"

namespace raymill {
namespace {

// Entering an instance transforms the ray, and then visits at least one node.
constexpr float kInstanceCost = 4;

// Joining is done again for each scene, so it must stay quick.
constexpr std::size_t kMostJoinedShapes = 64;

// A joined shape is rounded to the world's floats. That harms no object, however small, if the
// shape reaches no farther from the origin than this many times the object's size.
constexpr double kMostJoinedReach = 32;

Box box_of(const PlacedMesh& placed) { return placed.mesh_to_world.around(placed.mesh->bounds); }

// Entering a rectangle or a cube costs more than testing its triangles. So floors, walls and boxes
// become one mesh.
void join_shapes(std::vector<PlacedMesh>& placed, FlatScene& scene) {
    double least_size = Box::kInfinity;
    for (const PlacedMesh& each : placed)
        least_size = std::min(least_size, length(box_of(each).size()));
    const auto can_join = [&](const PlacedMesh& each) {
        const Box box = box_of(each);
        const Affine& m = each.mesh_to_world;
        // Only a rectangle may be thinner than it is wide, as it has no inside.
        const double thinnest =
            std::min({length(m.x), length(m.y),
                      each.shape == Shape::cube ? length(m.z) : Box::kInfinity, least_size});
        return each.shape && each.shape != Shape::sphere && each.mesh->normals.empty() &&
               each.mesh->tangents.empty() &&
               std::max(largest(box.high), largest(-box.low)) <= kMostJoinedReach * thinnest;
    };
    const auto count = static_cast<std::size_t>(std::ranges::count_if(placed, can_join));
    if (count < 2 || count > kMostJoinedShapes) return;

    Mesh all;
    for (const PlacedMesh& each : placed) {
        if (!can_join(each)) continue;
        Mesh shape = each.shape == Shape::cube ? make_cube() : make_rectangle();
        shape.materials.assign(shape.faces.size(), each.first_material);
        all.append(shape, each.mesh_to_world * each.mesh->to_source.inverse());
    }
    std::erase_if(placed, can_join);
    scene.joined_shapes = std::make_shared<PreparedMesh>(prepare_mesh(all));
    placed.push_back({scene.joined_shapes, scene.joined_shapes->to_source});
}

template <class Value>
const Value* data_or_null(const std::vector<Value>& values) {
    return values.empty() ? nullptr : values.data();
}

// Padded by more than the rounding of the instance's transform to floats.
Bounds rounded_outwards(const Box& box) {
    const Vec3 low = to_float(box.low);
    const Vec3 high = to_float(box.high);
    const Vec3 pad = maximum(absolute(low), absolute(high)) * (16 * kRoundoff);
    return {low - pad, high + pad};
}

}  // namespace

void add_instances(std::vector<PlacedMesh> placed, FlatScene& scene) {
    for (PlacedMesh& each : placed)
        each.mesh_to_world.position = each.mesh_to_world.position - scene.origin;
    join_shapes(placed, scene);
    std::vector<Bounds> boxes;
    boxes.reserve(placed.size());
    for (const PlacedMesh& each : placed) boxes.push_back(rounded_outwards(box_of(each)));
    Bvh top = build_bvh(boxes, kInstanceCost, kMaxTopDepth);
    scene.top_nodes = std::move(top.nodes);
    for (const uint32_t index : top.order) {
        const auto& [mesh, transform, material, flat, shape] = placed[index];
        scene.instances.push_back({{linear_part(transform.inverse()), to_float(transform.position),
                                    mesh->nodes.data(), mesh->triangles.data()},
                                   linear_part(transform),
                                   material,
                                   flat ? nullptr : data_or_null(mesh->normals),
                                   data_or_null(mesh->materials),
                                   data_or_null(mesh->originals),
                                   data_or_null(mesh->uvs),
                                   data_or_null(mesh->colors),
                                   data_or_null(mesh->tangents),
                                   kNoEmitters});
        scene.instance_meshes.push_back(mesh);
    }
}

}  // namespace raymill
