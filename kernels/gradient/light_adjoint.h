// Takes the gradient of the light that a path finds back to the parameters of its source.
#pragma once

#include "kernels/gradient/hot_cells.h"
#include "kernels/gradient/material_adjoint.h"
#include "kernels/integrator/path.h"

namespace raymill {

template <KernelFeatures features>
struct LightAdjoint {
    const SceneView& scene;
    const MaterialParameters* materials;
    EnvironmentParameters environment;
    const GradientSums& sums;
    HotCells* hot_cells;

    // Differentiates emission_along_ray. `gradient` is that of its result.
    RM_FUNCTION void add_along_ray(const Path& path, float t_max, bool from_camera,
                                   Vec3 gradient) const {
        const Lights& lights = scene.lights;
        gradient = gradient * path.throughput;
        if (uses(features, feature::intersectable_lights) && !from_camera) {
            for_each_light_along<features>(
                scene, path, t_max, [&](const Light& light, const LightHit& seen, float weight) {
                    if (!sums.wants(light.parameter)) return;
                    sums.add_to_constant(
                        light.parameter,
                        gradient * transmittance<features>(scene, path.medium, seen.t) * weight);
                });
        }
        if (t_max == kFarthest && (!from_camera || lights.environment.visible))
            add_to_environment<false>(path, gradient);
    }

    // `gradient` is that of the sample's weight.
    RM_FUNCTION void add_sample(const LightSample& sample, Vec3 gradient) const {
        gradient = gradient * sample.scale;
        if (sample.kind == LightKind::environment) {
            add_to_environment<true>({.ray = {{}, sample.direction}}, gradient);
        } else if (sample.kind == LightKind::triangle) {
            const MeshPoint& point = sample.point;
            const MaterialParameters& own =
                materials[material_of(scene.geometry.instances[point.instance], point.triangle)];
            if (!own.emission.any()) return;
            const MaterialAdjoint<features> emitter(scene, own, sums, point);
            emitter.add_emission(gradient * emitter.opacity());
        } else if (sums.wants(sample.parameter)) {
            sums.add_to_constant(sample.parameter, gradient);
        }
    }

    // If the path has a pdf, the gradient still needs its MIS weight against the light samples.
    template <bool is_light_sample>
    RM_FUNCTION void add_to_environment(const Path& path, Vec3 gradient) const {
        const bool wants_color = sums.wants(environment.color);
        const bool wants_map = sums.wants(environment.map);
        if (!wants_color && !wants_map) return;
        const Environment& map = scene.lights.environment;
        const auto weighted = [&](float map_pdf) {
            return gradient *
                   weight_against_lights(path, sky_pdf<features>(scene.lights, path, map_pdf));
        };
        Vec3 texel = splat(1);
        if (map.width > 0) {
            const MapPoint at = map_point_towards(map, path.ray.direction);
            if (wants_color || path.pdf > 0) {
                const MapCell cell(map, at.column, at.row);
                texel = cell.radiance(at.point);
                gradient = weighted(cell.pdf_solid_angle(at.point, at.sin_polar));
            }
            if (wants_map) add_to_map<is_light_sample>(at, gradient * map.color);
        } else if (has_tree<features>(scene.lights)) {
            gradient = weighted(0);
        }
        if (wants_color) sums.add_to_constant(environment.color, gradient * texel);
    }

    template <bool is_light_sample>
    RM_FUNCTION void add_to_map(const MapPoint& at, Vec3 gradient) const {
        if (!(largest(absolute(gradient)) > 0)) return;
        const Environment& map = scene.lights.environment;
        const ParameterSums array = load_constant(sums.parameters + environment.map);
        BilinearSums texels =
            texel_sums<3>(array.sums, map.width, footprint_of(map, at.column, at.row, at.point));
        if (is_light_sample) hot_cells->redirect(texels, map, at, sums.copy);
        add_bilinear<3>(texels, gradient * steps_per_unit(array, sums.bounds));
    }
};

}  // namespace raymill
