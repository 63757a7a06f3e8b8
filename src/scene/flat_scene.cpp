#include "scene/flat_scene.h"

#include <set>

#include "base/error.h"
#include "loader/convert.h"
#include "model/mesh_formats.h"
#include "scene/albedo_tables.h"
#include "scene/instances.h"
#include "scene/light_table.h"
#include "scene/material_table.h"
#include "scene/world_origin.h"

namespace raymill {
namespace {

std::optional<MeshFormat> format_of(const ObjectDescription& object) {
    return object.file ? mesh_format(object.file->path) : std::nullopt;
}

Affine file_to_world(const ObjectDescription& object, const Box& bounds) {
    const std::optional<MeshFormat> format = format_of(object);
    const bool y_up = object.y_up.value_or(format == MeshFormat::gltf || format == MeshFormat::obj);
    Affine transform = y_up ? euler_rotation({90, 0, 0}) : Affine{};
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
        throw InputError((object.file ? object.file->where : object.where) +
                         ": once placed, its size or position is outside 1e-15 to " +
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

// A file's light keeps the look that it gives the file's own surfaces.
LightSpec placed_light(LightSpec light, const Affine& transform, double scale) {
    light.pose = transform * light.pose;
    light.range *= scale;
    if (light.type != LightSpec::Type::sun) light.strength = light.strength * (scale * scale);
    return light;
}

struct PlacedObjects {
    std::vector<PlacedMesh> meshes;
    std::vector<LightSpec> lights;
    std::vector<Box> boxes;  // of each object
    Box subject;             // around those that are not floors or walls

    double radius() const { return subject.empty() ? 1 : length(subject.size()) / 2; }
};

PlacedObjects place_objects(const SceneDescription& description, AssetCache& cache,
                            FlatScene& scene) {
    std::vector<SharedImage> images;
    for (const InputFile& file : description.textures) {
        const std::shared_ptr<const LoadedTexture> texture = cache.texture(file);
        note_input(scene, file, texture->hash, {});
        images.emplace_back(texture, &texture->image);
    }
    const bool has_files =
        std::any_of(description.objects.begin(), description.objects.end(),
                    [](const ObjectDescription& object) { return object.file.has_value(); });
    PlacedObjects placed{{}, description.lights, {}};
    for (const ObjectDescription& object : description.objects) {
        const std::shared_ptr<const PreparedAsset> asset = cache.asset_for(object);
        if (object.file) {
            note_input(scene, *object.file, asset->hash, asset->warnings);
            scene.inputs.back().is_bare = object.material.has_value();
        }
        const Affine transform =
            scene.object_to_world.emplace_back(file_to_world(object, asset->bounds));
        scene.objects.push_back({object.id, object.name, object.file || !has_files});
        for (const PreparedAsset::Part& part : asset->parts) {
            placed.meshes.push_back({part.mesh, transform * part.mesh_to_file,
                                     static_cast<uint32_t>(scene.materials.size()),
                                     object.smooth == false,
                                     object.file ? std::nullopt : std::optional(object.shape)});
            check_size(object, placed.meshes.back().mesh_to_world);
        }
        const double scale = std::cbrt(std::abs(transform.determinant()));
        add_materials(object, *asset, images, scale, scene);
        scene.labels.resize(scene.materials.size(),
                            {object.id, object.category_id, format_of(object) != MeshFormat::gltf});
        for (const LightSpec& light : asset->lights) {
            if (object.file_lights) placed.lights.push_back(placed_light(light, transform, scale));
        }
        placed.boxes.push_back(transform.around(asset->bounds));
        if (object.file || object.shape != Shape::rectangle)
            placed.subject.add(placed.boxes.back());
    }
    return placed;
}

void warn_of_remote_object(const SceneDescription& description, const std::vector<Box>& boxes,
                           FlatScene& scene) {
    constexpr double kMostSizesAway =
        3e4;  // where rounding reaches a few thousandths of the object
    for (std::size_t i = 0; i < boxes.size(); ++i) {
        if (remoteness(boxes[i], scene.origin) < kMostSizesAway) continue;
        scene.warnings.push_back(
            "object \"" + description.objects[i].name +
            "\" is so far from the others, for its size, that it may render wrongly");
        return;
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
    map.describe(environment, [](const auto& values) { return values.data(); });
}

}  // namespace

FlatScene flatten_scene(const SceneDescription& description, AssetCache& cache) {
    FlatScene scene;
    PlacedObjects placed = place_objects(description, cache, scene);
    scene.origin = choose_origin(placed.boxes);
    warn_of_remote_object(description, placed.boxes, scene);
    add_instances(std::move(placed.meshes), scene);
    add_environment(description.environment, cache, scene);
    add_light_table(placed.lights, placed.radius(), scene);
    return scene;
}

SceneDescription fixed_part(SceneDescription description) {
    const auto varies = [](const std::optional<InputFile>& file) {
        return file && file->use != InputFile::Use::fixed;
    };
    std::erase_if(description.objects, [&](const auto& object) { return varies(object.file); });
    if (varies(description.environment.file)) description.environment = {};
    if (std::erase_if(description.textures, varies) == 0) return description;
    for (ObjectDescription& object : description.objects) {  // materials know textures by index
        if (object.material) object.material = MaterialSpec{};
        object.material_overrides.clear();
    }
    return description;
}

double subject_radius(const FlatScene& scene, Double3 center,
                      const std::vector<std::string>& names) {
    std::set<std::uint32_t> ids;
    for (const FlatScene::Object& object : scene.objects) {
        if (names.empty() ? object.is_subject
                          : std::count(names.begin(), names.end(), object.name) > 0)
            ids.insert(object.id);
    }
    float farthest = 0;
    for (std::size_t i = 0; i < scene.instances.size(); ++i) {
        const Instance& instance = scene.instances[i];
        const PreparedMesh& mesh = *scene.instance_meshes[i];
        const auto is_named = [&](uint32_t slot) {
            return ids.contains(scene.labels[instance.first_material + slot].object);
        };
        if (std::ranges::none_of(mesh.used_materials, is_named)) continue;
        const bool is_whole = std::ranges::all_of(mesh.used_materials, is_named);
        const Vec3 offset = instance.entry.position - to_float(center - scene.origin);
        for (std::size_t k = 0; k < mesh.triangles.size(); ++k) {
            if (!is_whole && !is_named(mesh.materials[k])) continue;
            const Corners corners = corners_of(mesh.triangles[k]);
            for (const Vec3 corner : {corners.a, corners.b, corners.c})
                farthest = maximum(length(instance.mesh_to_world * corner + offset), farthest);
        }
    }
    return farthest > 0 ? farthest : 1;
}

std::uint64_t bytes_of(const FlatScene& scene) {
    std::uint64_t bytes = scene.instances.size() * (sizeof(Instance) + sizeof(Node));
    for (const auto& mesh : std::set(scene.instance_meshes.begin(), scene.instance_meshes.end()))
        bytes += mesh->bytes();
    for (const auto& image : std::set(scene.texture_images.begin(), scene.texture_images.end()))
        bytes += image->values.size();
    return bytes + (scene.environment_map ? scene.environment_map->bytes() : 0);
}

SceneView host_view(const FlatScene& scene) {
    return {{scene.top_nodes.data(), scene.instances.data(),
             static_cast<uint32_t>(scene.instances.size()),
             scene.instances.empty() ? InstanceEntry{} : scene.instances[0].entry},
            {scene.lights.data(), scene.light_cdf.data(),
             static_cast<uint32_t>(scene.lights.size()), scene.intersectable_lights,
             scene.emitter_densities.data(), scene.environment_probability, scene.environment},
            {scene.materials.data(), scene.material_details.data(), scene.textures.data(),
             &kAlbedoTables},
            scene.labels.data(),
            {scene.origin.x, scene.origin.y, scene.origin.z},
            scene.has_cutouts,
            scene.is_rich};
}

}  // namespace raymill
