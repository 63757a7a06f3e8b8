// Differentiates the light that a shadow ray brings with respect to the panes that it crosses.
#pragma once

#include "kernels/gradient/surface_adjoint.h"
#include "kernels/integrator/panes.h"

namespace raymill {

// `gradient` is that of the result of through_panes. The product of the other panes is found by
// dividing by one's own, so a black pane counts as nearly black.
template <class AnyHit>
RM_FUNCTION void differentiate_panes(const SceneView& scene, const MaterialParameters* materials,
                                     const GradientSums& sums, const ShadowRay& shadow,
                                     const AnyHit& stops, uint32_t bounces_left, Vec3 gradient) {
    constexpr float kLeast = 1e-6f;
    constexpr LobeSampling kLobes = LobeSampling::with_black_lobes;
    gradient = gradient * through_panes(scene, shadow, stops, bounces_left, kLeast);
    for_each_pane(scene, shadow, stops, [&](const PaneCrossing& pane, Vec3 /*unabsorbed*/) {
        const MaterialParameters& own = materials[pane.surface.material];
        if (!own.any) return;
        const Material& material = pane.point.material;
        const Vec3 value = pane.transmittance(scene.materials, reflectance_of(material), kLobes);
        const Vec3 of_value = quotient(gradient, maximum(value, splat(kLeast)));
        MaterialGradient total{};
        RM_KEEP_LOOP
        for (uint32_t left = wanted_directions(own, sums, false); left != 0; left &= left - 1) {
            const auto direction = static_cast<Direction>(count_bits(~left & (left - 1)));
            const DualVec3 moved =
                pane.transmittance(scene.materials, moved_along(material, direction), kLobes);
            add_along(direction, of_value * tangent_of(moved), {}, total);
        }
        MaterialAdjoint<feature::all_but_interiors>(scene, own, sums, pane.surface.point)
            .add(total, pane.surface, pane.wo, pane.front);
    });
}

}  // namespace raymill
