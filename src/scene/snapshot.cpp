#include "scene/snapshot.h"

#include <set>

#include "bvh/convert.h"
#include "scene/albedo_tables.h"

namespace raymill {
namespace {

Texture backdrop_texture(const LoadedTexture* backdrop) {
    if (backdrop == nullptr) return {};
    return {.texels = backdrop->image.values.data(),
            .width = backdrop->image.width,
            .height = backdrop->image.height,
            .wrap_u = Wrap::clamp,
            .wrap_v = Wrap::clamp,
            .srgb = true};
}

}  // namespace

Geometry GeometryTable::view() const {
    return {top_nodes.data(), instances.data(), static_cast<uint32_t>(instances.size()),
            instances.empty() ? InstanceEntry{} : instances[0].entry};
}

Materials MaterialTable::view() const {
    return {bases.data(), details.data(), textures.data(), &kAlbedoTables};
}

SceneView SceneSnapshot::view() const {
    return {geometry->view(),
            {lights->lights.data(), lights->cdf.data(), lights->count, lights->intersectable,
             lights->emitter_densities.data(), lights->environment_probability, environment,
             lights->nodes.empty() ? nullptr : lights->nodes.data(), lights->emitter_leaves.data()},
            materials->view(),
            geometry->labels.data(),
            {geometry->origin.x, geometry->origin.y, geometry->origin.z},
            materials->features | lights->features,
            materials->shading_classes,
            backdrop_texture(backdrop.get())};
}

std::uint64_t SceneSnapshot::bytes() const {
    std::uint64_t total = geometry->instances.size() * (sizeof(Instance) + sizeof(Node));
    for (const auto& mesh : geometry->meshes) total += mesh->bytes();
    const std::vector<SharedImage>& images = materials->texture_images;
    for (const SharedImage& image : std::set(images.begin(), images.end()))
        total += image ? image->values.size() : 0;
    const std::vector<SharedArray>& arrays = materials->texture_arrays;
    for (const SharedArray& array : std::set(arrays.begin(), arrays.end()))
        total += array ? array->size() * sizeof(Vec4) : 0;
    total += lights->lights.size() * (sizeof(Light) + sizeof(lights->cdf[0])) +
             lights->emitter_densities.size() * sizeof(float) +
             lights->nodes.size() * sizeof(LightNode) +
             lights->emitter_leaves.size() * sizeof(uint32_t);
    total += materials->bases.size() * (sizeof(Material) + sizeof(MaterialDetail)) +
             materials->textures.size() * sizeof(Texture);
    if (backdrop) total += backdrop->image.values.size();
    return total + (environment_map ? environment_map->bytes() : 0);
}

double subject_radius(const GeometryTable& geometry, Double3 center,
                      std::span<const std::uint32_t> ids) {
    const auto is_named = [&](uint32_t label) {
        return std::ranges::binary_search(ids, geometry.labels[label].object);
    };
    float farthest = 0;
    for (std::size_t i = 0; i < geometry.instances.size(); ++i) {
        const Instance& instance = geometry.instances[i];
        if (instance.labels == nullptr && !is_named(instance.label)) continue;
        if (!geometry.is_visible(i)) continue;
        const std::vector<Triangle>& triangles = geometry.mesh_of(i).triangles;
        const Vec3 offset = instance.entry.position - to_float(center - geometry.origin);
        for (std::size_t k = 0; k < triangles.size(); ++k) {
            if (instance.labels != nullptr && !is_named(instance.labels[k])) continue;
            const Corners corners = corners_of(triangles[k]);
            for (const Vec3 corner : {corners.a, corners.b, corners.c})
                farthest = maximum(length(instance.mesh_to_world * corner + offset), farthest);
        }
    }
    return farthest > 0 ? farthest : 1;
}

}  // namespace raymill
