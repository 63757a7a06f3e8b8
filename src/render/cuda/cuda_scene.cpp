#include "render/cuda/cuda_scene.h"

namespace raymill {

namespace {

// Only the pointers are filled in.
Instance upload_mesh(const PreparedMesh& mesh, CudaArrays& arrays, const CudaStream& stream) {
    const auto send = [&](const auto& values) { return arrays.upload(values, stream); };
    return {.entry = {.nodes = send(mesh.nodes), .triangles = send(mesh.triangles)},
            .normals = send(mesh.normals),
            .materials = send(mesh.materials),
            .originals = send(mesh.originals),
            .uvs = send(mesh.uvs),
            .colors = send(mesh.colors),
            .tangents = send(mesh.tangents)};
}

}  // namespace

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
    const std::vector<Instance> instances = load_instances(scene, stream);
    view.geometry.instances = records_.upload(instances, stream);
    if (!instances.empty()) view.geometry.first_entry = instances[0].entry;
    view.labels = records_.upload(scene.labels, stream);
    view.materials = {records_.upload(scene.materials, stream),
                      records_.upload(scene.material_details, stream),
                      records_.upload(load_textures(scene, stream), stream),
                      records_.upload(std::span(view.materials.albedo_tables, 1), stream)};
    view.lights.lights = records_.upload(scene.lights, stream);
    view.lights.cdf = records_.upload(scene.light_cdf, stream);
    view.lights.environment = load_environment(scene, stream);
    view.lights.emitter_densities = records_.upload(scene.emitter_densities, stream);
    stream.wait();
    view_ = view;
}

std::vector<Instance> CudaScene::load_instances(const FlatScene& scene, const CudaStream& stream) {
    std::vector<Instance> instances = scene.instances;
    for (std::size_t i = 0; i < instances.size(); ++i) {
        const std::shared_ptr<const PreparedMesh>& mesh = scene.instance_meshes[i];
        const auto make = [&] {
            Uploaded<Instance> copy;
            copy.pointers = upload_mesh(*mesh, copy.arrays, stream);
            return copy;
        };
        const Instance held = mesh == scene.joined_shapes ? upload_mesh(*mesh, records_, stream)
                                                          : meshes_.of(mesh, make).pointers;
        Instance& instance = instances[i];
        instance.entry.nodes = held.entry.nodes;
        instance.entry.triangles = held.entry.triangles;
        if (instance.normals != nullptr) instance.normals = held.normals;
        instance.materials = held.materials;
        instance.originals = held.originals;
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
    if (!scene.environment_map) return scene.environment;
    const auto make = [&] {
        Uploaded<Environment> copy;
        scene.environment_map->describe(
            copy.pointers, [&](const auto& values) { return copy.arrays.upload(values, stream); });
        return copy;
    };
    Environment environment = maps_.of(scene.environment_map, make).pointers;
    environment.color = scene.environment.color;
    environment.rotation_turns = scene.environment.rotation_turns;
    environment.visible = scene.environment.visible;
    return environment;
}

}  // namespace raymill
