// The unfiltered passes. One ray goes through the centres of the pixel and the lens, and nothing
// about it is random, so a label is of one surface and never a blend of two.
#pragma once

#include "kernels/geometry/traversal.h"
#include "kernels/integrator/features.h"

namespace raymill {

// The any-hit test that decides whether an intersection counts for a label. A mask's opacity is 0
// or 1.
struct OpaqueEnough {
    const Materials& materials;
    float least_opacity;

    RM_FUNCTION bool operator()(const Geometry& geometry, const MeshPoint& point,
                                bool front) const {
        const uint32_t material = material_of(geometry.instances[point.instance], point.triangle);
        const Coverage coverage = load_constant(&materials.details[material].coverage);
        if (coverage.culling != Culling::none && !front) return false;
        if (coverage.alpha_cutoff == 0) return true;
        const float opacity = MaterialLookup(materials, geometry, point).opacity();
        return opacity > 0 && opacity >= least_opacity;
    }
};

// All 0 on the background.
struct Labels {
    float depth, distance;
    Vec3 position, normal, uv, normal_camera, nocs;
    uint32_t object, category, part;
};

RM_FUNCTION Labels trace_labels(const SceneView& scene, const RenderParams& params,
                                uint32_t pixel) {
    const CameraRay start = camera_ray(params.camera, pixel_center(params, pixel), {});
    if (!start.exists) return {};
    const Hit hit = trace<Query::closest>(scene.geometry, start.ray, kFarthest,
                                          OpaqueEnough{scene.materials, params.label_opacity});
    if (!shows_surface(scene, hit)) return {};

    const SurfaceInteraction surface = surface_at(scene.geometry, start.ray, hit);
    const Instance& instance = scene.geometry.instances[hit.instance];
    const SurfaceLabel label = scene.labels[label_of(instance, hit.triangle)];
    const auto in_world = [](float value, double origin) {
        return static_cast<float>(static_cast<double>(value) + origin);
    };
    Labels labels{};
    labels.distance = hit.t;
    labels.depth = hit.t * transposed_times(params.camera.camera_to_world, start.ray.direction).z;
    labels.position = {in_world(surface.position.x, scene.origin[0]),
                       in_world(surface.position.y, scene.origin[1]),
                       in_world(surface.position.z, scene.origin[2])};
    labels.normal = mapped_normal(
        scene, surface, MaterialLookup(scene.materials, scene.geometry, surface.point), hit);
    const Vec3 seen = transposed_times(params.camera.camera_to_world, labels.normal);
    labels.normal_camera = {seen.x, -seen.y, -seen.z};
    labels.nocs = label.world_to_nocs * (surface.position - label.center) + splat(0.5f);
    if (instance.uvs != nullptr) {
        const Vec3 uv = interpolate(instance.uvs, instance, surface.point).xyz;
        labels.uv = {uv.x, label.v_runs_up ? 1 - uv.y : uv.y, 0};
    }
    labels.object = label.object;
    const MaterialDetail& detail = scene.materials.details[surface.material];
    labels.category = detail.category != 0 ? detail.category : label.category;
    labels.part = detail.part;
    return labels;
}

RM_FUNCTION void write_labels(const PassBuffers& buffers, uint64_t pixel, const Labels& labels) {
    write_pass<PassType::depth>(buffers, pixel, labels.depth);
    write_pass<PassType::distance>(buffers, pixel, labels.distance);
    write_pass<PassType::position>(buffers, pixel, labels.position);
    write_pass<PassType::normal>(buffers, pixel, labels.normal);
    write_pass<PassType::uv>(buffers, pixel, labels.uv);
    write_pass<PassType::instance>(buffers, pixel, static_cast<float>(labels.object));
    write_pass<PassType::category>(buffers, pixel, static_cast<float>(labels.category));
    write_pass<PassType::normal_camera>(buffers, pixel, labels.normal_camera);
    write_pass<PassType::nocs>(buffers, pixel, labels.nocs);
    write_pass<PassType::part>(buffers, pixel, static_cast<float>(labels.part));
}

}  // namespace raymill
