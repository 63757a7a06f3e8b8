#include "scene/geometry_table.h"

#include <map>
#include <unordered_map>
#include <utility>

#include "assets/shapes.h"
#include "bvh/bvh.h"
#include "bvh/convert.h"
#include "bvh/placed_bounds.h"
#include "loader/overridden_asset.h"
#include "scene/world_origin.h"

namespace raymill {
namespace {

// Entering an instance transforms the ray, and then visits at least one node.
constexpr float kInstanceCost = 4;

// A tight box takes microseconds, which would slow down a larger crowd that moves.
constexpr std::size_t kMostTightBoxes = 512;

// Shapes are joined again whenever one of them moves, so joining must stay quick.
constexpr std::size_t kMostJoinedShapes = 64;

// A joined shape is rounded to the world's floats. That harms no object, however small, if the
// shape reaches no farther from the origin than this many times the object's size.
constexpr double kMostJoinedReach = 32;

// Emitters beyond this many triangles are found by the BSDF's samples alone, with more noise.
constexpr std::size_t kMostListedTriangles = 16'000'000;

// For an object that lies this many times its own size from the origin, rounding errors reach a few
// thousandths of that size.
constexpr double kMostSizesAway = 3e4;

constexpr uint32_t kJoined = 0xffffffffu;

struct PlacedMesh {
    const std::shared_ptr<const PreparedMesh>* mesh;
    Affine mesh_to_world;  // to the kernels' world
    Box box;
    uint32_t object;  // an index, or kJoined
    uint32_t first_slot = 0;
    std::shared_ptr<const PosedMesh> pose;  // null unless the mesh is animated
    std::vector<Affine> keys;               // of mesh_to_world, if it changes within the shutter
};

// Makes each pose once, and not again if the last table has it.
class PoseMaker {
  public:
    explicit PoseMaker(const GeometryTable* last) {
        for (std::size_t i = 0; last != nullptr && i < last->poses.size(); ++i) {
            const auto& pose = last->poses[i];
            if (pose && pose->moved()) poses_[{pose->moved().get(), {}}] = pose;
            if (pose && !pose->moved()) poses_[{&pose->mesh(), pose->clock()}] = pose;
        }
    }

    std::shared_ptr<const PosedMesh> pose_of(const std::shared_ptr<const PreparedMesh>& mesh,
                                             const Skeleton& skeleton, const SceneObject& object) {
        std::shared_ptr<const PosedMesh>& pose = poses_[{mesh.get(), object.motion.clock}];
        if (!pose) {
            pose = in_context(object.where, [&] {
                return std::make_shared<const PosedMesh>(mesh, skeleton, object.motion.clock);
            });
        }
        return pose;
    }

    std::shared_ptr<const PosedMesh> pose_of(const PreparedAsset::Part& part) {
        std::shared_ptr<const PosedMesh>& pose = poses_[{part.moved.get(), {}}];
        if (!pose) pose = std::make_shared<const PosedMesh>(part.mesh, part.moved);
        return pose;
    }

  private:
    std::map<std::pair<const void*, AnimationClock>, std::shared_ptr<const PosedMesh>> poses_;
};

// Beyond these sizes, squares of lengths no longer fit a float.
void check_size(const SceneObject& object, const Affine& mesh_to_world) {
    const Affine& m = mesh_to_world;
    const auto [least, most] = std::minmax({length(m.x), length(m.y), length(m.z)});
    if (!(least > 1e-15 && most < 1e15 && length(m.position) < 1e15)) {
        throw InputError(object.where + ": once placed, its size or position is outside 1e-15 to " +
                         R"(1e15; use "normalize" or another "scale")");
    }
}

SurfaceLabel surface_label(const ResolvedObject& resolved, Double3 origin) {
    const PreparedAsset& asset = *resolved.mesh->asset;
    const Box bounds = framed_bounds(asset, resolved.revealed);
    const double diagonal = length(bounds.size());
    const Affine nocs_to_world = resolved.file_to_world * scaling({diagonal, diagonal, diagonal});
    return {resolved.object->id, resolved.object->category, asset.v_runs_up,
            to_float(resolved.file_to_world.point(bounds.center()) - origin),
            linear_part(nocs_to_world.inverse())};
}

// Fills in what the table has for each object, and what follows from the objects' boxes.
void measure_objects(std::span<const ResolvedObject> objects, GeometryTable& table) {
    std::vector<Box>& boxes = table.boxes;
    boxes.reserve(objects.size());
    table.labelled_bounds.reserve(objects.size());
    table.labels.reserve(objects.size());
    table.object_to_world.reserve(objects.size());
    table.mesh_ids.reserve(objects.size());
    table.revealed.reserve(objects.size());
    Box subject;
    for (const auto& [object, mesh, file_to_world, revealed] : objects) {
        table.labelled_bounds.push_back(object->settings.shadow_catcher ? Box{}
                                                                        : mesh->asset->bounds);
        table.object_to_world.push_back(file_to_world);
        table.mesh_ids.push_back(mesh->shape ? static_cast<std::uint64_t>(*mesh->shape)
                                             : mesh->asset->hash);
        table.revealed.push_back(revealed);
        boxes.push_back(file_to_world.around(framed_bounds(*mesh->asset, revealed)));
        if (mesh->shape != Shape::rectangle) subject.add(boxes.back());
    }
    if (!subject.empty()) table.radius = length(subject.size()) / 2;
    table.origin = choose_origin(boxes);
    for (const ResolvedObject& object : objects)
        table.labels.push_back(surface_label(object, table.origin));
    for (std::size_t i = 0; i < boxes.size(); ++i) {
        if (remoteness(boxes[i], table.origin) < kMostSizesAway) continue;
        table.warnings.push_back(
            "object \"" + objects[i].object->name +
            "\" is so far from the others, for its size, that it may render wrongly");
        return;
    }
}

std::vector<PlacedMesh> place_meshes(std::span<const ResolvedObject> objects, PoseMaker poses,
                                     GeometryTable& table) {
    std::vector<PlacedMesh> placed;
    placed.reserve(objects.size());
    for (uint32_t i = 0; i < objects.size(); ++i) {
        const SceneObject& object = *objects[i].object;
        const PreparedAsset& asset = *objects[i].mesh->asset;
        for (const PreparedAsset::Part& part : asset.parts) {
            const auto to_world = [&](const Affine& file_to_world) {
                Affine transform = file_to_world * part.mesh_to_file;
                check_size(object, transform);
                transform.position = transform.position - table.origin;
                return transform;
            };
            const Affine transform = to_world(objects[i].file_to_world);
            PlacedMesh& own = placed.emplace_back(PlacedMesh{
                &part.mesh, transform, transform.around(part.mesh->bounds), i, part.first_slot});
            for (const Affine& key : object.motion.placements)
                own.keys.push_back(
                    to_world(key * file_to_object(object.settings, asset, objects[i].revealed)));
            if (part.moved) {
                own.pose = poses.pose_of(part);
                own.box = transform.around(part.moved->bounds);
            }
            if (!asset.skeleton) continue;
            own.pose = poses.pose_of(part.mesh, *asset.skeleton, object);
            if (Box& labelled = table.labelled_bounds[i]; !labelled.empty())
                labelled.add(part.mesh_to_file.around(own.pose->bounds()));
        }
    }
    return placed;
}

std::shared_ptr<const PreparedMesh> join(const std::vector<std::pair<Shape, Affine>>& shapes) {
    Mesh all;
    for (uint32_t slot = 0; slot < shapes.size(); ++slot) {
        Mesh shape = shapes[slot].first == Shape::cube ? make_cube() : make_rectangle();
        shape.materials.assign(shape.faces.size(), slot);
        all.append(shape, shapes[slot].second);
    }
    return std::make_shared<PreparedMesh>(prepare_mesh(all));
}

// Entering a rectangle or a cube costs more than testing its triangles. So floors, walls and boxes
// become one mesh.
void join_shapes(std::span<const ResolvedObject> objects, const MaterialTable::Layout& materials,
                 JoinedShapes& joined, std::vector<PlacedMesh>& placed, GeometryTable& table) {
    double least_size = Box::kInfinity;
    for (const PlacedMesh& each : placed)
        least_size = std::min(least_size, length(each.box.size()));
    const auto can_join = [&](const PlacedMesh& each) {
        const std::optional<Shape> shape = objects[each.object].mesh->shape;
        const PreparedMesh& mesh = **each.mesh;
        if (!shape || shape == Shape::sphere || !mesh.normals.empty() || !mesh.tangents.empty() ||
            objects[each.object].mesh->asset->has_box_uvs || !each.keys.empty())
            return false;
        // Only a rectangle may be thinner than it is wide, as it has no inside.
        const Affine& m = each.mesh_to_world;
        const double thinnest =
            std::min({length(m.x), length(m.y), shape == Shape::cube ? length(m.z) : Box::kInfinity,
                      least_size});
        return std::max(largest(each.box.high), largest(-each.box.low)) <=
               kMostJoinedReach * thinnest;
    };
    const auto count = static_cast<std::size_t>(std::ranges::count_if(placed, can_join));
    if (count < 2 || count > kMostJoinedShapes) return;

    std::vector<std::pair<Shape, Affine>> shapes;
    std::vector<uint32_t> slot_labels;
    for (const PlacedMesh& each : placed) {
        if (!can_join(each)) continue;
        shapes.emplace_back(*objects[each.object].mesh->shape,
                            each.mesh_to_world * (*each.mesh)->to_source.inverse());
        slot_labels.push_back(each.object);
        table.joined_slot_materials.push_back(materials.first_materials[each.object]);
    }
    if (shapes != joined.shapes) joined = {shapes, join(shapes)};
    for (const uint32_t slot : joined.mesh->materials) {
        table.joined_materials.push_back(table.joined_slot_materials[slot]);
        table.joined_labels.push_back(slot_labels[slot]);
    }
    std::erase_if(placed, can_join);
    const Affine& transform = joined.mesh->to_source;
    placed.push_back({&joined.mesh, transform, transform.around(joined.mesh->bounds), kJoined});
}

template <class Value>
const Value* data_or_null(const std::vector<Value>& values) {
    return values.empty() ? nullptr : values.data();
}

// The padding exceeds the rounding of the instance's transform to floats.
Bounds rounded_outwards(const Box& box) {
    const Vec3 low = to_float(box.low);
    const Vec3 high = to_float(box.high);
    const Vec3 pad = maximum(absolute(low), absolute(high)) * (16 * kRoundoff);
    return {low - pad, high + pad};
}

// The box holds the mesh for as long as the shutter is open.
Box box_in_top_tree(const PlacedMesh& placed, bool is_tight) {
    const PreparedMesh& mesh = **placed.mesh;
    if (!placed.pose && placed.keys.empty())
        return is_tight ? placed_bounds(mesh.nodes, mesh.bounds, placed.mesh_to_world) : placed.box;
    Box box;
    for (const Affine& key :
         placed.keys.empty() ? std::span(&placed.mesh_to_world, 1) : std::span(placed.keys)) {
        if (placed.pose) {
            box.add(key.around(placed.pose->bounds()));
        } else {
            box.add(is_tight ? placed_bounds(mesh.nodes, mesh.bounds, key)
                             : key.around(mesh.bounds));
        }
    }
    return box;
}

// `order` gives the placed mesh of each instance.
void add_poses_and_motions(const std::vector<PlacedMesh>& placed,
                           const std::vector<uint32_t>& order, GeometryTable& table) {
    if (std::ranges::any_of(placed, [](const PlacedMesh& each) { return each.pose != nullptr; })) {
        for (const uint32_t index : order) table.poses.push_back(placed[index].pose);
        table.posed_on_host = std::make_shared<GeometryTable::PosedOnHost>();
    }
    const auto moves = [](const PlacedMesh& each) {
        return !each.keys.empty() || (each.pose && each.pose->keys().count > 1);
    };
    if (std::ranges::none_of(placed, moves)) return;
    for (const uint32_t index : order) {
        for (const Affine& key : placed[index].keys)
            table.motion_keys.push_back({linear_part(key), to_float(key.position)});
    }
    const TransformKey* next = table.motion_keys.data();
    for (const uint32_t index : order) {
        const auto count = static_cast<uint32_t>(placed[index].keys.size());
        table.motions.push_back({std::exchange(next, next + count), count > 0 ? count - 1 : 0});
    }
}

Instance to_instance(const PlacedMesh& placed, std::span<const ResolvedObject> objects,
                     const MaterialTable::Layout& materials, const GeometryTable& table) {
    const PreparedMesh& mesh = **placed.mesh;
    const Affine& transform = placed.mesh_to_world;
    Instance instance{.entry = {linear_part(transform.inverse()), to_float(transform.position),
                                mesh.nodes.data(), mesh.triangles.data()},
                      .mesh_to_world = linear_part(transform),
                      .normals = data_or_null(mesh.normals),
                      .materials = data_or_null(mesh.materials),
                      .originals = data_or_null(mesh.originals),
                      .uvs = data_or_null(mesh.uvs),
                      .colors = data_or_null(mesh.colors),
                      .tangents = data_or_null(mesh.tangents),
                      .first_emitter = kNoEmitters,
                      .vertex_sources = data_or_null(mesh.vertex_sources)};
    if (placed.object == kJoined) {
        instance.materials = table.joined_materials.data();
        instance.labels = table.joined_labels.data();
    } else {
        instance.first_material = materials.first_materials[placed.object] + placed.first_slot;
        instance.label = placed.object;
        if (objects[placed.object].object->settings.smooth == false) instance.normals = nullptr;
    }
    instance.is_opaque = std::ranges::none_of(mesh.used_materials, [&](uint32_t slot) -> bool {
        return materials.cuts_out[table.material_in_slot(instance, slot)];
    });
    return instance;
}

bool has_more_emitters_than(std::size_t limit, const GeometryTable& table, std::size_t instance,
                            const MaterialTable::Layout& materials) {
    const PreparedMesh& mesh = table.mesh_of(instance);
    if (mesh.triangles.size() <= limit) return false;
    std::size_t count = 0;
    for (std::size_t i = 0; i < mesh.triangles.size() && count <= limit; ++i) {
        const uint32_t slot = mesh.materials.empty() ? 0 : mesh.materials[i];
        if (materials.emits[table.material_in_slot(table.instances[instance], slot)]) ++count;
    }
    return count > limit;
}

}  // namespace

// A listed instance gets room for all its triangles in LightTable::emitter_densities. That room is
// small beside a Light, so a huge mesh with one lamp in it is still listed.
void reserve_emitters(const MaterialTable::Layout& materials, std::size_t most_triangles,
                      GeometryTable& table) {
    if (std::ranges::count(materials.emits, true) == 0) return;
    std::vector<bool> is_refused(table.meshes.size());
    for (std::size_t i = 0; i < table.instances.size(); ++i) {
        Instance& instance = table.instances[i];
        const auto emits = [&](uint32_t slot) -> bool {
            return materials.emits[table.material_in_slot(instance, slot)];
        };
        if (is_refused[table.instance_meshes[i]] ||
            std::ranges::none_of(table.mesh_of(i).used_materials, emits))
            continue;
        if (table.emitter_slots >= most_triangles ||
            has_more_emitters_than(most_triangles - table.emitter_slots, table, i, materials)) {
            is_refused[table.instance_meshes[i]] = true;
            continue;
        }
        instance.first_emitter = static_cast<uint32_t>(table.emitter_slots);
        table.emitter_slots += table.mesh_of(i).triangles.size();
    }
    if (std::ranges::count(is_refused, true) == 0) return;
    table.warnings.push_back("the meshes that emit light have more than " +
                             std::to_string(most_triangles) +
                             " triangles, so some light is found only by chance, with more noise; "
                             "use more samples, or simpler emitters");
}

std::shared_ptr<const GeometryTable> build_geometry_table(std::span<const ResolvedObject> objects,
                                                          const MaterialTable::Layout& materials,
                                                          JoinedShapes& joined,
                                                          const GeometryTable* last) {
    const auto table = std::make_shared<GeometryTable>();
    measure_objects(objects, *table);
    std::vector<PlacedMesh> placed = place_meshes(objects, PoseMaker(last), *table);
    join_shapes(objects, materials, joined, placed, *table);

    std::vector<Bounds> boxes;
    boxes.reserve(placed.size());
    for (const PlacedMesh& each : placed)
        boxes.push_back(rounded_outwards(box_in_top_tree(each, placed.size() <= kMostTightBoxes)));
    Bvh top = build_bvh(boxes, kInstanceCost, kMaxTopDepth);
    table->top_nodes = std::move(top.nodes);

    std::unordered_map<const PreparedMesh*, uint32_t> mesh_indices;
    table->instances.reserve(placed.size());
    table->instance_meshes.reserve(placed.size());
    for (const uint32_t index : top.order) {
        const std::shared_ptr<const PreparedMesh>& mesh = *placed[index].mesh;
        const auto [found, is_new] =
            mesh_indices.try_emplace(mesh.get(), static_cast<uint32_t>(table->meshes.size()));
        if (is_new) table->meshes.push_back(mesh);
        table->instance_meshes.push_back(found->second);
        table->instances.push_back(to_instance(placed[index], objects, materials, *table));
    }
    add_poses_and_motions(placed, top.order, *table);
    reserve_emitters(materials, kMostListedTriangles, *table);
    return table;
}

}  // namespace raymill
