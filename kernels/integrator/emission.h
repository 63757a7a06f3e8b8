// The light that a path's ray finds, weighed against the samples of the lights.
#pragma once

#include "kernels/geometry/surface.h"
#include "kernels/integrator/path_state.h"
#include "kernels/integrator/scene_view.h"

namespace raymill {

RM_FUNCTION float weight_against_lights(const Path& path, float light_pdf) {
    return path.pdf > 0 ? mis_weight(path.pdf, light_pdf) : 1;
}

// Applies the Beer-Lambert law.
template <KernelFeatures features>
RM_FUNCTION Vec3 transmittance(const SceneView& scene, uint32_t medium, float distance) {
    if (!uses(features, feature::absorption) || medium == kOpenAir) return splat(1);
    const Vec3 depth = scene.materials.details[medium].absorption * distance;
    return {expf(-depth.x), expf(-depth.y), expf(-depth.z)};
}

// Calls `visit` with each area light or sun that the ray hits before `t_max`, with the hit, and
// with its MIS weight.
template <KernelFeatures features, class Visit>
RM_FUNCTION void for_each_light_along(const SceneView& scene, const Path& path, float t_max,
                                      const Visit& visit) {
    constexpr uint32_t kNoLeaf = 0xffffffffu;
    const Lights& lights = scene.lights;
    const auto test = [&](uint32_t leaf, uint32_t index) {
        const Light& light = load_constant(lights.lights + index);
        const LightHit seen = intersect_light(light, path.ray, t_max);
        if (seen.pdf == 0 && largest(seen.radiance) == 0) return;
        float pdf = seen.pdf;
        if (uses(features, feature::panes) && seen.t > 0)
            pdf *= square(1 + path.history.distance / seen.t);
        if (leaf != kNoLeaf && path.pdf > 0)
            pdf *= leaf_probability(lights.nodes, leaf, path.receiver());
        visit(light, seen, weight_against_lights(path, pdf));
    };
    for (uint32_t i = 0; i < lights.intersectable_count; ++i) test(kNoLeaf, i);
    if (has_tree<features>(lights))
        for_each_crossed<LightKind::area>(lights.nodes, path.ray, t_max, test);
}

// Returns the density with which light sampling gives the ray's direction to the sky. `map_pdf` is
// that of the map alone.
template <KernelFeatures features>
RM_FUNCTION float sky_pdf(const Lights& lights, const Path& path, float map_pdf) {
    const float pdf = map_pdf * lights.environment_probability;
    if (!has_tree<features>(lights) || !(path.pdf > 0)) return pdf;
    return pdf + portal_pdf(lights, path.receiver(), path.ray.direction);
}

// Returns the path's contribution from the area lights that its ray intersects before `t_max`. If
// `t_max` is kFarthest, the suns and the environment contribute too.
template <KernelFeatures features>
RM_FUNCTION Vec3 emission_along_ray(const SceneView& scene, const Path& path, float t_max,
                                    bool from_camera) {
    const Lights& lights = scene.lights;
    Vec3 total{};
    if (uses(features, feature::intersectable_lights) && !from_camera) {
        for_each_light_along<features>(
            scene, path, t_max, [&](const Light& /*light*/, const LightHit& seen, float weight) {
                total +=
                    seen.radiance * transmittance<features>(scene, path.medium, seen.t) * weight;
            });
    }
    if (t_max == kFarthest && (!from_camera || lights.environment.visible)) {
        const EnvironmentLight sky = environment_towards(lights.environment, path.ray.direction);
        total +=
            sky.radiance * weight_against_lights(path, sky_pdf<features>(lights, path, sky.pdf));
    }
    return path.throughput * total;
}

// Returns the MIS weight of the emission at a path's hit.
template <KernelFeatures features>
RM_FUNCTION float emitter_weight(const SceneView& scene, const SurfaceInteraction& surface,
                                 const Path& path, const Hit& hit) {
    const float cosine = maximum(fabsf(dot(surface.normal, path.ray.direction)), 1e-12f);
    const float distance = uses(features, feature::panes) ? hit.t + path.history.distance : hit.t;
    float density = emitter_density(scene.lights, scene.geometry, hit);
    if (has_tree<features>(scene.lights) && density > 0 && path.pdf > 0)
        density *= leaf_probability(scene.lights.nodes,
                                    scene.lights.emitter_leaves[emitter_slot(scene.geometry, hit)],
                                    path.receiver());
    return weight_against_lights(path, density * square(distance) / cosine);
}

RM_FUNCTION bool faces_ray(const Material& emitter, const Hit& hit) {
    return hit.front != 0 || emitter.double_sided;
}

template <KernelFeatures features>
RM_FUNCTION Vec3 emission_at(const SceneView& scene, const Material& material,
                             const SurfaceInteraction& surface, const Path& path, const Hit& hit) {
    if (largest(material.emission) == 0 || !faces_ray(material, hit)) return {};
    return path.throughput * material.emission *
           emitter_weight<features>(scene, surface, path, hit);
}

}  // namespace raymill
