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

std::optional<std::size_t> GeometryTable::find_object(std::uint32_t id,
                                                      std::uint64_t mesh_id) const {
    const auto index = static_cast<std::size_t>(
        std::ranges::lower_bound(labels, id, {}, &SurfaceLabel::object) - labels.begin());
    const bool is_same =
        index < labels.size() && labels[index].object == id && mesh_ids[index] == mesh_id;
    return is_same ? std::optional(index) : std::nullopt;
}

Geometry GeometryTable::unposed_view() const {
    return {top_nodes.data(), instances.data(), motions.empty() ? nullptr : motions.data(),
            static_cast<uint32_t>(instances.size()),
            instances.empty() ? InstanceEntry{} : instances[0].entry};
}

Geometry GeometryTable::view() const {
    Geometry geometry = unposed_view();
    if (!posed_on_host) return geometry;
    PosedOnHost& host = *posed_on_host;
    std::call_once(host.is_made, [&] {
        host.instances = instances;
        host.motions = motions;
        for (std::size_t i = 0; i < poses.size(); ++i) {
            if (poses[i])
                poses[i]->point_to(poses[i]->on_host(), host.instances[i],
                                   motions.empty() ? nullptr : &host.motions[i]);
        }
    });
    geometry.instances = host.instances.data();
    geometry.first_entry = host.instances[0].entry;
    if (!motions.empty()) geometry.motions = host.motions.data();
    return geometry;
}

Materials MaterialTable::view() const {
    return {bases.data(), details.data(), textures.data(), &kAlbedoTables};
}

SceneView SceneSnapshot::view_with(const Geometry& own) const {
    return {own,
            {lights->lights.data(), lights->cdf.data(), lights->count, lights->intersectable,
             lights->emitter_densities.data(), lights->environment_probability, environment,
             lights->nodes.empty() ? nullptr : lights->nodes.data(), lights->emitter_leaves.data()},
            materials->view(),
            geometry->labels.data(),
            {geometry->origin.x, geometry->origin.y, geometry->origin.z},
            features(),
            materials->shading_classes,
            backdrop_texture(backdrop.get())};
}

std::uint64_t SceneSnapshot::bytes() const {
    std::uint64_t total = geometry->instances.size() * (sizeof(Instance) + sizeof(Node));
    for (const auto& mesh : geometry->meshes) total += mesh->bytes();
    for (const auto& pose : std::set(geometry->poses.begin(), geometry->poses.end()))
        total += pose ? pose->keys().count * pose->mesh().triangles.size() * sizeof(Triangle) : 0;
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
        const PosedMesh* pose = geometry.pose_of(i);
        if (const MeshRig& rig = geometry.mesh_of(i).rig; pose != nullptr && !pose->moved()) {
            const auto stretch = [&](uint32_t axis) {
                return length(instance.mesh_to_world * unit_vector(axis));
            };
            const float radius =
                static_cast<float>(rig.radius) * largest(Vec3{stretch(0), stretch(1), stretch(2)});
            farthest = maximum(
                length(instance.mesh_to_world * to_float(rig.center) + offset) + radius, farthest);
            continue;
        }
        for (std::size_t k = 0; k < triangles.size(); ++k) {
            if (instance.labels != nullptr && !is_named(instance.labels[k])) continue;
            const Corners corners = corners_of(geometry.triangle_of(i, static_cast<uint32_t>(k)));
            for (const Vec3 corner : {corners.a, corners.b, corners.c})
                farthest = maximum(length(instance.mesh_to_world * corner + offset), farthest);
        }
    }
    return farthest > 0 ? farthest : 1;
}

}  // namespace raymill
