#include "render/cuda/cuda_scene.h"

#include "base/profile_range.h"
#include "kernels/cuda/clips.h"
#include "scene/albedo_tables.h"

namespace raymill {
namespace {

using MemoryList = std::vector<std::shared_ptr<const void>>;

template <class Array>
std::size_t padded_bytes(const Array& array) {
    return (array.size() * sizeof(array[0]) + 255) / 256 * 256;
}

}  // namespace

// `visit` gets a function that places an array and returns its address on the GPU, or null if it is
// empty. It is called twice: once to measure the arrays, and once to upload them.
template <class Visit>
std::shared_ptr<CudaBuffer> CudaSceneCache::upload_arrays(const Visit& visit) {
    std::size_t bytes = 0;
    visit([&](const auto& array) -> decltype(array.data()) {
        bytes += padded_bytes(array);
        return nullptr;
    });
    if (bytes == 0) return nullptr;

    std::shared_ptr<CudaBuffer> buffer = pool_.buffer(bytes);
    char* next = buffer->data<char>();
    has_new_uploads_ = true;
    visit([&](const auto& array) -> decltype(array.data()) {
        if (array.empty()) return nullptr;
        uploader_.copy(next, array.data(), array.size() * sizeof(array[0]));
        return reinterpret_cast<decltype(array.data())>(
            std::exchange(next, next + padded_bytes(array)));
    });
    return buffer;
}

template <class Copy, class Make>
std::shared_ptr<Copy> CudaSceneCache::cached(DeviceCache<Copy>& cache,
                                             const std::shared_ptr<const void>& original,
                                             const Make& make) {
    if (std::shared_ptr<Copy> copy = cache.find(original)) return copy;
    if (!std::exchange(has_dropped_expired_, true)) {
        meshes_.drop_expired();
        poses_.drop_expired();
        images_.drop_expired();
        maps_.drop_expired();
    }
    std::shared_ptr<Copy> copy = make();
    cache.add(original, copy);
    ++uploads_;
    return copy;
}

std::shared_ptr<CudaBuffer> CudaSceneCache::upload_bytes(std::span<const std::byte> bytes) {
    return upload_arrays([&](const auto& place) { place(bytes); });
}

template <class Source>
std::shared_ptr<CudaImage> CudaSceneCache::upload_image(const std::shared_ptr<const Source>& source,
                                                        bool is_float) {
    return cached(images_, source, [&] {
        std::shared_ptr<CudaImage> made = pool_.image({source->width, source->height, is_float});
        has_new_uploads_ = true;
        uploader_.copy(*made, *source);
        return made;
    });
}

std::shared_ptr<const CudaScene> CudaSceneCache::copy_of(
    const std::shared_ptr<const SceneSnapshot>& snapshot) {
    const std::shared_ptr<Kept> kept = kept_.find(snapshot);
    if (snapshot == snapshot_) return kept ? *kept = scene_ : scene_;
    if (kept && *kept) return *kept;
    const ProfileRange range("upload scene");
    has_dropped_expired_ = false;
    const SceneSnapshot last = snapshot_ ? *snapshot_ : SceneSnapshot{};
    CudaScene scene = scene_ ? *scene_ : CudaScene{};
    if (snapshot->geometry != last.geometry) upload_geometry(*snapshot->geometry, scene);
    if (snapshot->materials != last.materials) upload_materials(*snapshot->materials, scene);
    if (snapshot->lights != last.lights) upload_lights(*snapshot->lights, scene);
    upload_environment(*snapshot, scene);

    // The counts and flags come from the host's view, and the pointers from the uploads.
    const SceneView pointers = std::exchange(scene.view, snapshot->view_with({}));
    scene.view.geometry = pointers.geometry;
    scene.view.labels = pointers.labels;
    scene.view.materials = pointers.materials;
    scene.view.lights.lights = pointers.lights.lights;
    scene.view.lights.cdf = pointers.lights.cdf;
    scene.view.lights.emitter_densities = pointers.lights.emitter_densities;
    scene.view.lights.nodes = pointers.lights.nodes;
    scene.view.lights.emitter_leaves = pointers.lights.emitter_leaves;
    scene.view.lights.environment = pointers.lights.environment;
    upload_backdrop(*snapshot, scene);

    scene_ = std::make_shared<CudaScene>(std::move(scene));
    snapshot_ = snapshot;
    if (kept) *kept = scene_;
    return scene_;
}

const CudaEvent* CudaSceneCache::finish_uploads() {
    return std::exchange(has_new_uploads_, false) ? &uploader_.finish() : nullptr;
}

void CudaSceneCache::forget_scene() {
    snapshot_ = nullptr;
    scene_ = nullptr;
    kept_ = {};
}

void CudaSceneCache::free_idle() {
    meshes_.drop_idle();
    poses_.drop_idle();
    images_.drop_idle();
    maps_.drop_idle();
    pool_.free_idle();
}

std::shared_ptr<CudaSceneCache::Arrays<CudaSceneCache::MeshPointers>> CudaSceneCache::upload_mesh(
    const PreparedMesh& mesh) {
    auto copy = std::make_shared<Arrays<MeshPointers>>();
    copy->buffer = upload_arrays([&](const auto& place) {
        copy->pointers = {
            {.entry = {.nodes = place(mesh.nodes), .triangles = place(mesh.triangles)},
             .normals = place(mesh.normals),
             .materials = place(mesh.materials),
             .originals = place(mesh.originals),
             .uvs = place(mesh.uvs),
             .colors = place(mesh.colors),
             .tangents = place(mesh.tangents),
             .vertex_sources = place(mesh.vertex_sources)},
            {place(mesh.rig.vertices), place(mesh.rig.influences), place(mesh.rig.offsets)},
            place(mesh.rig.parents)};
    });
    return copy;
}

std::shared_ptr<CudaSceneCache::PosedCopy> CudaSceneCache::pose_mesh(const PosedMesh& pose,
                                                                     const MeshPointers& mesh) {
    auto copy = std::make_shared<PosedCopy>();
    Posing work = posing_of(pose.mesh(), pose.keys());
    work.mesh = mesh.rig;
    work.nodes = mesh.entry.nodes;
    work.parents = mesh.parents;
    work.triangles = mesh.entry.triangles;
    work.tangents = mesh.tangents;
    copy->keys = upload_arrays([&](const auto& place) {
        work.keys = {place(pose.keys().joints), place(pose.keys().weights)};
        if (pose.moved()) work.mesh.vertices = place(pose.moved()->vertices);
    });

    // The arrays are laid out twice: to measure them, and then in their buffer.
    const auto lay_out = [&](char* memory) {
        std::size_t used = 0;
        const auto take = [&]<class Entry>(Entry*& array, std::size_t count) {
            array =
                memory != nullptr && count > 0 ? reinterpret_cast<Entry*>(memory + used) : nullptr;
            used += (count * sizeof(Entry) + 255) / 256 * 256;
        };
        take(work.posed.nodes, work.node_count);
        take(work.posed.triangles, pose.mesh().triangles.size() * work.key_count);
        take(work.posed.normals, pose.mesh().normals.size() * work.key_count);
        take(work.posed.tangents, pose.mesh().tangents.size());
        take(work.posed.bounds, work.node_count);
        take(work.posed.finished_children, work.node_count);
        return used;
    };
    copy->buffer = pool_.buffer(lay_out(nullptr));
    lay_out(copy->buffer->data<char>());
    copy->pointers = work.posed;
    launch_posing(uploader_.stream(), work);
    return copy;
}

void CudaSceneCache::upload_geometry(const GeometryTable& table, CudaScene& scene) {
    MemoryList memory;
    std::vector<const MeshPointers*> meshes;
    meshes.reserve(table.meshes.size());
    for (const std::shared_ptr<const PreparedMesh>& mesh : table.meshes) {
        const auto copy = cached(meshes_, mesh, [&] { return upload_mesh(*mesh); });
        meshes.push_back(&copy->pointers);
        memory.push_back(copy);
    }
    Instance joined{};
    const TransformKey* keys = nullptr;
    memory.push_back(upload_arrays([&](const auto& place) {
        joined.materials = place(table.joined_materials);
        joined.labels = place(table.joined_labels);
        keys = place(table.motion_keys);
    }));

    std::vector<Instance> instances = table.instances;
    std::vector<InstanceMotion> motions = table.motions;
    for (InstanceMotion& motion : motions)
        motion.keys = keys + (motion.keys - table.motion_keys.data());
    for (std::size_t i = 0; i < instances.size(); ++i) {
        const MeshPointers& mesh = *meshes[table.instance_meshes[i]];
        Instance& instance = instances[i];
        const bool is_joined = instance.labels != nullptr;
        instance.entry.nodes = mesh.entry.nodes;
        instance.entry.triangles = mesh.entry.triangles;
        if (instance.normals != nullptr) instance.normals = mesh.normals;
        instance.materials = is_joined ? joined.materials : mesh.materials;
        instance.labels = is_joined ? joined.labels : nullptr;
        instance.originals = mesh.originals;
        instance.uvs = mesh.uvs;
        instance.colors = mesh.colors;
        instance.tangents = mesh.tangents;
        instance.vertex_sources = mesh.vertex_sources;
        const PosedMesh* pose = table.pose_of(i);
        if (pose == nullptr) continue;
        const auto copy = cached(poses_, table.poses[i], [&] { return pose_mesh(*pose, mesh); });
        pose->point_to(copy->pointers, instance, motions.empty() ? nullptr : &motions[i]);
        memory.push_back(copy);
    }

    Geometry& geometry = scene.view.geometry = table.unposed_view();
    if (!instances.empty()) geometry.first_entry = instances[0].entry;
    memory.push_back(upload_arrays([&](const auto& place) {
        geometry.top_nodes = place(table.top_nodes);
        geometry.instances = place(instances);
        geometry.motions = place(motions);
        scene.view.labels = place(table.labels);
    }));
    scene.geometry = std::make_shared<MemoryList>(std::move(memory));
}

void CudaSceneCache::upload_materials(const MaterialTable& table, CudaScene& scene) {
    if (!albedo_tables_.buffer) {
        albedo_tables_.buffer = upload_arrays([&](const auto& place) {
            albedo_tables_.pointers = place(std::span(&kAlbedoTables, 1));
        });
    }
    MemoryList memory;
    for (const SharedArray& colors : table.color_arrays) memory.push_back(colors->memory);
    std::vector<Texture> textures = table.textures;
    for (std::size_t i = 0; i < textures.size(); ++i) {
        const SharedArray& array = table.texture_arrays[i];
        const std::shared_ptr<CudaImage> copy =
            array ? upload_image(array, true) : upload_image(table.texture_images[i], false);
        if (array) memory.push_back(array->memory);
        textures[i].object = copy->object_for(textures[i]);
        memory.push_back(copy);
    }
    memory.push_back(upload_arrays([&](const auto& place) {
        scene.view.materials = {place(table.bases), place(table.details), place(textures),
                                albedo_tables_.pointers};
    }));
    scene.materials = std::make_shared<MemoryList>(std::move(memory));
}

void CudaSceneCache::upload_lights(const LightTable& table, CudaScene& scene) {
    Lights& lights = scene.view.lights;
    scene.lights =
        std::make_shared<MemoryList>(1, upload_arrays([&](const auto& place) {
                                         lights.lights = place(table.lights);
                                         lights.cdf = place(table.cdf);
                                         lights.emitter_densities = place(table.emitter_densities);
                                         lights.nodes = place(table.nodes);
                                         lights.emitter_leaves = place(table.emitter_leaves);
                                     }));
}

void CudaSceneCache::upload_backdrop(const SceneSnapshot& snapshot, CudaScene& scene) {
    scene.backdrop = nullptr;
    if (!snapshot.backdrop) return;
    const std::shared_ptr<CudaImage> copy =
        upload_image(SharedImage(snapshot.backdrop, &snapshot.backdrop->image), false);
    scene.view.backdrop.object = copy->object_for(scene.view.backdrop);
    scene.backdrop = copy;
}

void CudaSceneCache::upload_environment(const SceneSnapshot& snapshot, CudaScene& scene) {
    Environment& environment = scene.view.lights.environment = snapshot.environment;
    scene.environment = nullptr;
    if (!snapshot.environment_map) return;
    scene.environment = snapshot.environment_map->resident_memory;
    if (scene.environment) return;
    const auto copy = cached(maps_, snapshot.environment_map, [&] {
        auto made = std::make_shared<Arrays<Environment>>();
        made->buffer = upload_arrays(
            [&](const auto& place) { snapshot.environment_map->describe(made->pointers, place); });
        return made;
    });
    scene.environment = copy;
    environment = copy->pointers;
    environment.color = snapshot.environment.color;
    environment.rotation_turns = snapshot.environment.rotation_turns;
    environment.visible = snapshot.environment.visible;
}

}  // namespace raymill
