#include "render/cuda_scene.h"

#include <set>

namespace raymill {

std::uint64_t gpu_bytes_of(const FlatScene& scene) {
    std::uint64_t bytes = scene.instances.size() * (sizeof(Instance) + sizeof(Node));
    for (const auto& mesh : std::set(scene.instance_meshes.begin(), scene.instance_meshes.end()))
        bytes += mesh->bytes();
    for (const auto& image : std::set(scene.texture_images.begin(), scene.texture_images.end()))
        bytes += image->values.size();
    return bytes + (scene.environment_map ? scene.environment_map->bytes() : 0);
}

void CudaScene::drop_idle() {
    meshes_.drop_idle();
    images_.drop_idle();
    maps_.drop_idle();
}

void CudaScene::clear() {
    meshes_.clear();
    images_.clear();
    maps_.clear();
    records_ = {};
}

void CudaScene::load(const FlatScene& scene, const CudaStream& stream) {
    meshes_.start_scene();
    images_.start_scene();
    maps_.start_scene();
    records_.rewind();
    SceneView view = host_view(scene);
    view.geometry.top_nodes = records_.upload(scene.top_nodes, stream);
    view.geometry.instances = records_.upload(load_instances(scene, stream), stream);
    view.labels = records_.upload(scene.instance_labels, stream);
    view.materials = {records_.upload(scene.materials, stream),
                      records_.upload(scene.material_details, stream),
                      records_.upload(load_textures(scene, stream), stream),
                      records_.upload(std::span(view.materials.albedo_tables, 1), stream)};
    view.lights.lights = records_.upload(scene.lights, stream);
    view.lights.starts = records_.upload(scene.light_starts, stream);
    view.lights.environment = load_environment(scene, stream);
    view.lights.emitter_densities = records_.upload(scene.emitter_densities, stream);
    stream.wait();
    view_ = view;
}

std::vector<Instance> CudaScene::load_instances(const FlatScene& scene, const CudaStream& stream) {
    std::vector<Instance> instances = scene.instances;
    for (std::size_t i = 0; i < instances.size(); ++i) {
        const PreparedMesh& mesh = *scene.instance_meshes[i];
        const auto make = [&] {
            Uploaded<Instance> copy;
            const auto send = [&](const auto& values) {
                return copy.arrays.upload(values, stream);
            };
            copy.pointers = {
                .entry = {.nodes = send(mesh.nodes), .triangles = send(mesh.triangles)},
                .normals = send(mesh.normals),
                .materials = send(mesh.materials),
                .uvs = send(mesh.uvs),
                .colors = send(mesh.colors),
                .tangents = send(mesh.tangents)};
            return copy;
        };
        const Instance& held = meshes_.of(scene.instance_meshes[i], make).pointers;
        Instance& instance = instances[i];
        instance.entry.nodes = held.entry.nodes;
        instance.entry.triangles = held.entry.triangles;
        if (instance.normals != nullptr) instance.normals = held.normals;
        instance.materials = held.materials;
        instance.uvs = held.uvs;
        instance.colors = held.colors;
        instance.tangents = held.tangents;
    }
    return instances;
}

std::vector<Texture> CudaScene::load_textures(const FlatScene& scene, const CudaStream& stream) {
    std::vector<Texture> textures = scene.textures;
    for (std::size_t i = 0; i < textures.size(); ++i) {
        const SharedImage& image = scene.texture_images[i];
        const auto make = [&] { return std::make_unique<CudaImage>(*image, stream); };
        textures[i].object = images_.of(image, make)->object_for(textures[i]);
    }
    return textures;
}

Environment CudaScene::load_environment(const FlatScene& scene, const CudaStream& stream) {
    Environment environment = scene.environment;
    if (!scene.environment_map) return environment;
    const auto make = [&] {
        const EnvironmentMap& map = *scene.environment_map;
        Uploaded<Environment> copy;
        copy.pointers.texels = copy.arrays.upload(map.texels, stream);
        copy.pointers.row_starts = copy.arrays.upload(map.row_starts, stream);
        copy.pointers.texel_starts = copy.arrays.upload(map.texel_starts, stream);
        return copy;
    };
    const Environment& held = maps_.of(scene.environment_map, make).pointers;
    environment.texels = held.texels;
    environment.row_starts = held.row_starts;
    environment.texel_starts = held.texel_starts;
    return environment;
}

}  // namespace raymill
