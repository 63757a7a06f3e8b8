// Differentiates what happens at one vertex of a path with respect to the material's values there.
// The BSDF is evaluated in dual numbers, once for each value that is wanted.
#pragma once

#include "kernels/gradient/estimator.h"
#include "kernels/gradient/material_adjoint.h"

namespace raymill {

// The directions along which a BSDF is differentiated. A channel of its value depends only on the
// same channel of the base colour, so one direction serves all three.
enum class Direction : uint32_t { base_color, metallic, roughness, specular, tilt_x, tilt_y };

RM_FUNCTION Reflectance<Dual> moved_along(const Material& material, Direction direction) {
    const auto rate = [&](Direction own) { return direction == own ? 1.0f : 0.0f; };
    return {{material.base_color, splat(rate(Direction::base_color))},
            {material.metallic, rate(Direction::metallic)},
            {material.roughness, rate(Direction::roughness)},
            {material.specular, rate(Direction::specular)}};
}

// `change` holds the derivative of the loss along the direction, split by channel.
RM_FUNCTION void add_along(Direction direction, Vec3 change, const Mat3& world_to_local,
                           MaterialGradient& gradient) {
    if (direction == Direction::base_color) gradient.base_color += change;
    if (direction == Direction::metallic) gradient.metallic += sum(change);
    if (direction == Direction::roughness) gradient.roughness += sum(change);
    if (direction == Direction::specular) gradient.specular += sum(change);
    if (direction == Direction::tilt_x) gradient.shading_normal += world_to_local.x * sum(change);
    if (direction == Direction::tilt_y) gradient.shading_normal += world_to_local.y * sum(change);
}

// Returns a bit for each Direction that leads to a wanted parameter.
RM_FUNCTION uint32_t wanted_directions(const MaterialParameters& own, const GradientSums& sums,
                                       bool bumped) {
    const auto bit = [&](PropertyParameters property, Direction direction) {
        const bool is_wanted = sums.wants(property.factor) || sums.wants(property.texture);
        return is_wanted ? 1u << static_cast<uint32_t>(direction) : 0;
    };
    return bit(own.base_color, Direction::base_color) |
           bit({own.vertex_colors}, Direction::base_color) |
           bit(own.metallic, Direction::metallic) | bit(own.roughness, Direction::roughness) |
           bit(own.specular, Direction::specular) |
           (bumped ? bit(own.normal, Direction::tilt_x) | bit(own.normal, Direction::tilt_y) : 0);
}

// The gradient of the loss with respect to what the BSDF gave at a vertex. Each may be zero.
struct ScatteringAdjoint {
    Vec3 light;   // for the BSDF's value towards the sampled light, times bump_visibility
    Vec3 weight;  // for the weight of the sampled direction
};

// Returns the derivative of the loss along one direction, by channel. Sampled directions stay where
// they are in the world while the normal tilts.
template <KernelFeatures features>
RM_FUNCTION Vec3 differentiate_scattering(const SceneView& scene, const GradientEstimator& vertex,
                                          const Mat3& world_to_local, Vec3 wo, bool front,
                                          const ScatteringAdjoint& adjoint, Direction direction) {
    const ShadingPoint& point = vertex.shading_point;
    constexpr bool kHasNormalMaps = uses(features, feature::normal_maps);
    const Vec3 tilt = {kHasNormalMaps && direction == Direction::tilt_x ? 1.0f : 0.0f,
                       kHasNormalMaps && direction == Direction::tilt_y ? 1.0f : 0.0f, 0};
    const auto tilted = [&](Vec3 local) {
        return DualVec3(local, {-tilt.x * local.z, -tilt.y * local.z, dot(tilt, local)});
    };
    const auto bsdf = make_bsdf<features>(
        point, moved_along(point.material, direction), scene.materials, world_to_local,
        tilted(world_to_local * wo), front, vertex.lobes_of(vertex.surface.material));
    const DualVec3 normal(point.normal, transposed_times(world_to_local, tilt));

    const BsdfSample& next = vertex.next;
    Vec3 change{};
    if (next.pdf == 0 && largest(absolute(adjoint.weight)) > 0) {
        const BasicBsdfValue<Dual> delta = bsdf.evaluate_delta(vertex.choice, next.transmitted);
        change = adjoint.weight * tangent_of(delta.value) / delta.pdf;
    }
    RM_KEEP_LOOP
    for (uint32_t term = 0; term < 2; ++term) {
        const bool is_light = term == 0;
        const Vec3 of_value = is_light       ? adjoint.light
                              : next.pdf > 0 ? adjoint.weight / next.pdf
                                             : Vec3{};
        if (!(largest(absolute(of_value)) > 0)) continue;
        const Vec3 local = is_light ? world_to_local * vertex.light.direction : next.direction;
        DualVec3 value = bsdf.evaluate(tilted(local)).value;
        if (kHasNormalMaps && point.bumped && local.z >= 0) {
            // Whether a bump blocks the sampled ray is random, so there the probability of what
            // happened is differentiated, and divided by.
            const Dual open = bump_visibility(normal, vertex.surface.smooth_normal,
                                              transposed_times(world_to_local, local));
            const Dual chance = vertex.is_blocked ? 1 - open : open;
            value =
                value * (is_light ? open : Dual(1, chance.tangent / maximum(chance.value, 1e-9f)));
        }
        change += of_value * tangent_of(value);
    }
    return change;
}

// Differentiates features_at. `adjoint` is the gradient of the loss with respect to its result.
RM_FUNCTION void differentiate_features(const Material& material, const Features& adjoint,
                                        MaterialGradient& gradient) {
    gradient.roughness += adjoint.normal_and_roughness.w;
    gradient.mapped_normal += adjoint.normal_and_roughness.xyz;
    const Vec4 of_shown = adjoint.albedo_and_metallic;
    if (material.ior != 0) {
        gradient.base_color += of_shown.xyz;
        gradient.metallic += of_shown.w;
        return;
    }
    // Converting a specular-glossiness material mixes the channels, so each is a direction.
    RM_KEEP_LOOP
    for (uint32_t input = 0; input < 5; ++input) {
        const Reflectance<Dual> shown =
            shown_in_passes<Dual>(material, {{material.base_color, unit_vector(input)},
                                             {material.metallic, input == 3 ? 1.0f : 0.0f},
                                             material.roughness,
                                             {material.specular, input == 4 ? 1.0f : 0.0f}});
        const float change =
            dot(of_shown.xyz, tangent_of(shown.base_color)) + of_shown.w * shown.metallic.tangent;
        gradient.base_color += unit_vector(input) * change;
        if (input == 3) gradient.metallic += change;
        if (input == 4) gradient.specular += change;
    }
}

}  // namespace raymill
