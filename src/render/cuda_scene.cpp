#include "render/cuda_scene.h"

#include <set>

namespace raymill {

void CudaScene::load(const FlatScene& scene, const CudaStream& stream) {
    records_ = {};
    load_meshes(scene, stream);
    std::vector<Instance> instances = scene.instances;
    for (std::size_t i = 0; i < instances.size(); ++i) {
        const Instance& mesh = meshes_.at(scene.instance_meshes[i]).pointers;
        Instance& instance = instances[i];
        instance.entry.nodes = mesh.entry.nodes;
        instance.entry.triangles = mesh.entry.triangles;
        if (instance.normals != nullptr) instance.normals = mesh.normals;
        instance.materials = mesh.materials;
        instance.uvs = mesh.uvs;
        instance.colors = mesh.colors;
        instance.tangents = mesh.tangents;
    }

    SceneView view = host_view(scene);
    view.geometry.top_nodes = records_.upload(scene.top_nodes, stream);
    view.geometry.instances = records_.upload(instances, stream);
    view.lights.lights = records_.upload(scene.lights, stream);
    view.lights.starts = records_.upload(scene.light_starts, stream);
    view.lights.environment = load_environment(scene, stream);
    view.lights.emitter_densities = records_.upload(scene.emitter_densities, stream);
    view.materials = {records_.upload(scene.materials, stream),
                      records_.upload(scene.material_details, stream),
                      records_.upload(textures_.load(scene, stream), stream),
                      records_.upload(std::span(view.materials.albedo_tables, 1), stream)};
    stream.wait();
    view_ = view;
}

void CudaScene::load_meshes(const FlatScene& scene, const CudaStream& stream) {
    const std::set wanted(scene.instance_meshes.begin(), scene.instance_meshes.end());
    std::erase_if(meshes_, [&](const auto& entry) { return !wanted.contains(entry.first); });
    for (const auto& mesh : wanted) {
        if (meshes_.contains(mesh)) continue;
        MeshCopy copy;
        const auto upload = [&](const auto& values) { return copy.arrays.upload(values, stream); };
        copy.pointers = {
            .entry = {.nodes = upload(mesh->nodes), .triangles = upload(mesh->triangles)},
            .normals = upload(mesh->normals),
            .materials = upload(mesh->materials),
            .uvs = upload(mesh->uvs),
            .colors = upload(mesh->colors),
            .tangents = upload(mesh->tangents)};
        meshes_.emplace(mesh, std::move(copy));
    }
}

Environment CudaScene::load_environment(const FlatScene& scene, const CudaStream& stream) {
    Environment& held = view_.lights.environment;
    if (map_ != scene.environment_map) {
        map_ = nullptr;
        map_arrays_ = {};
        if (const auto& map = scene.environment_map) {
            held.texels = map_arrays_.upload(map->texels, stream);
            held.row_starts = map_arrays_.upload(map->row_starts, stream);
            held.texel_starts = map_arrays_.upload(map->texel_starts, stream);
        }
        map_ = scene.environment_map;
    }
    Environment environment = scene.environment;
    environment.texels = held.texels;
    environment.row_starts = held.row_starts;
    environment.texel_starts = held.texel_starts;
    return environment;
}

}  // namespace raymill
