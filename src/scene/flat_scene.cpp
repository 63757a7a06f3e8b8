#include "scene/flat_scene.h"

#include "base/error.h"
#include "scene/albedo_tables.h"
#include "scene/bvh.h"
#include "scene/convert.h"
#include "scene/light_table.h"

namespace raymill {
namespace {

// Entering an instance transforms the ray, and then visits at least one node.
constexpr float kInstanceCost = 4;

struct PlacedMesh {
    std::shared_ptr<const PreparedMesh> mesh;
    Affine mesh_to_world;
    uint32_t material = 0;
    bool flat = false;
};

Material to_material(const MaterialDescription& material) {
    return {.base_color = to_float(material.base_color),
            .metallic = static_cast<float>(material.metallic),
            .emission = to_float(material.emission),
            .roughness = static_cast<float>(material.roughness),
            .specular = static_cast<float>(material.specular),
            .ior = static_cast<float>(material.ior),
            .transmission = static_cast<float>(material.transmission),
            .thin = material.thin,
            .double_sided = material.double_sided};
}

Affine file_to_world(const ObjectDescription& object, const Box& bounds) {
    Affine transform = object.y_up ? euler_rotation({90, 0, 0}) : Affine{};
    if (object.normalize) {
        const double scale = 1 / largest(bounds.size());
        transform = transform * scaling({scale, scale, scale}) * translation(-bounds.center());
    }
    return object.placement * transform;
}

// Beyond these sizes, squares of lengths no longer fit a float.
void check_size(const ObjectDescription& object, const Affine& mesh_to_world) {
    const Affine& m = mesh_to_world;
    const auto [least, most] = std::minmax({length(m.x), length(m.y), length(m.z)});
    if (!(least > 1e-15 && most < 1e15 && length(m.position) < 1e15)) {
        throw InputError(object.where + ": once placed, its size or position is outside 1e-15 to " +
                         "1e15; use \"normalize\" or another \"scale\"");
    }
}

void note_input(FlatScene& scene, const InputFile& file, std::uint64_t hash,
                const std::vector<std::string>& warnings) {
    const bool seen = std::any_of(scene.inputs.begin(), scene.inputs.end(),
                                  [&](const auto& input) { return input.file.path == file.path; });
    scene.inputs.push_back({file, hash});
    if (seen) return;
    for (const std::string& warning : warnings)
        scene.warnings.push_back(file.name + ": " + warning);
}

std::vector<PlacedMesh> place_objects(const SceneDescription& description, AssetCache& cache,
                                      FlatScene& scene) {
    std::vector<PlacedMesh> placed;
    for (const ObjectDescription& object : description.objects) {
        const std::shared_ptr<const PreparedAsset> asset = cache.asset_for(object);
        if (object.file) note_input(scene, *object.file, asset->hash, asset->warnings);
        scene.object_to_world.push_back(file_to_world(object, asset->bounds));
        for (const PreparedAsset::Part& part : asset->parts) {
            placed.push_back({part.mesh, scene.object_to_world.back() * part.mesh_to_file,
                              static_cast<uint32_t>(scene.materials.size()),
                              object.smooth == false});
            check_size(object, placed.back().mesh_to_world);
        }
        scene.materials.push_back(to_material(object.material));
    }
    return placed;
}

// Padded by more than the rounding of the instance's transform to floats.
Bounds padded(const Box& box) {
    const Vec3 low = to_float(box.low);
    const Vec3 high = to_float(box.high);
    const Vec3 pad = maximum(absolute(low), absolute(high)) * (16 * kRoundoff);
    return {low - pad, high + pad};
}

void add_instances(std::vector<PlacedMesh> placed, FlatScene& scene) {
    Box world;
    for (const PlacedMesh& each : placed) {
        const Box box = each.mesh_to_world.around(each.mesh->bounds);
        world.add(box.low);
        world.add(box.high);
    }
    if (!world.empty()) scene.origin = world.nearest_to_origin();

    std::vector<Bounds> boxes;
    for (PlacedMesh& each : placed) {
        each.mesh_to_world.position = each.mesh_to_world.position - scene.origin;
        boxes.push_back(padded(each.mesh_to_world.around(each.mesh->bounds)));
    }
    Bvh top = build_bvh(boxes, kInstanceCost, kMaxTopDepth);
    scene.top_nodes = std::move(top.nodes);
    for (const uint32_t index : top.order) {
        const auto& [mesh, transform, material, flat] = placed[index];
        scene.instances.push_back({{linear_part(transform.inverse()), to_float(transform.position),
                                    mesh->nodes.data(), mesh->triangles.data()},
                                   linear_part(transform),
                                   material,
                                   flat || mesh->normals.empty() ? nullptr : mesh->normals.data()});
        scene.instance_meshes.push_back(mesh);
    }
}

void add_environment(const EnvironmentDescription& description, AssetCache& cache,
                     FlatScene& scene) {
    Environment& environment = scene.environment;
    environment.color = to_float(description.color);
    environment.rotation_turns =
        static_cast<float>(std::fmod(description.rotation_degrees / 360, 1));
    environment.visible = description.visible;
    if (!description.file) return;
    scene.environment_map = cache.environment(*description.file);
    const EnvironmentMap& map = *scene.environment_map;
    note_input(scene, *description.file, map.hash, map.warnings);
    environment.width = map.width;
    environment.height = map.height;
    environment.texels = map.texels.data();
    environment.row_starts = map.row_starts.data();
    environment.texel_starts = map.texel_starts.data();
}

}  // namespace

FlatScene flatten_scene(const SceneDescription& description, AssetCache& cache) {
    FlatScene scene;
    add_instances(place_objects(description, cache, scene), scene);
    add_environment(description.environment, cache, scene);
    add_light_table(description.lights, scene);
    return scene;
}

SceneView host_view(const FlatScene& scene) {
    return {
        {scene.top_nodes.data(), scene.instances.data(),
         static_cast<uint32_t>(scene.instances.size())},
        {scene.lights.data(), scene.light_starts.data(), static_cast<uint32_t>(scene.lights.size()),
         scene.chance_per_power, scene.environment_chance, scene.environment},
        scene.materials.data(),
        &kAlbedoTables};
}

Shot make_shot(const FlatScene& scene, const RenderSettings& render,
               const FrameDescription& frame) {
    const Affine& pose = frame.camera.camera_to_world;
    const Lens& lens = frame.camera.lens;
    const auto single = [](double value) { return static_cast<float>(value); };
    return {{to_float(pose.position - scene.origin), linear_part(pose), single(lens.fx),
             single(lens.fy), single(lens.cx), single(lens.cy), single(lens.skew)},
            frame.noise_key,
            render.width,
            render.height,
            render.samples,
            render.bounces,
            render.clamp ? single(*render.clamp) : kFarthest};
}

}  // namespace raymill
