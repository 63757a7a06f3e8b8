#pragma once

#include "kernels/geometry/nearest_hit.h"
#include "kernels/material/lookup.h"
#include "kernels/sampling/sobol.h"

namespace raymill {

// The any-hit test, which tells traversal whether a triangle hit counts. A partly opaque surface
// stops a ray with the probability of its opacity, so passing through costs no bounce, and shadow
// rays follow the same rule.
//
// Each triangle has its own dimension of the sampler. The decision is thus stratified over a
// pixel's samples, independent from surface to surface, and the same in any traversal order.
template <class GetSampler>
struct Cutouts {
    const Materials& materials;
    uint32_t ray_number;  // differs between the rays of one path, and is 0 for the camera's
    GetSampler sampler;

    RM_FUNCTION bool operator()(const Geometry& geometry, const MeshPoint& point,
                                bool front) const {
        const Instance& instance = geometry.instances[point.instance];
        if (instance.is_opaque) return true;
        const uint32_t material = material_of(instance, point.triangle);
        const Coverage coverage = load_constant(&materials.details[material].coverage);
        if (coverage.culling != Culling::none && !front) return false;
        // Only the camera's rays stop at an outline. Two comparisons, in place of this product,
        // would make the GPU's traversal spill registers.
        const uint32_t is_outline =
            static_cast<uint32_t>(coverage.culling) / static_cast<uint32_t>(Culling::outline);
        if (is_outline * ray_number != 0) return false;
        if (coverage.alpha_cutoff == 0) return true;  // Every opaque material has a cutoff of 0.
        const float opacity = MaterialLookup(materials, geometry, point).opacity();
        if (opacity <= 0 || opacity >= 1) return opacity > 0;
        const uint32_t triangle = original_of(instance, point.triangle);
        const uint32_t dimension =
            hash_bits(hash_bits(hash_bits(ray_number + 1) + point.instance) + triangle);
        return to_unit(sampler().pair(dimension).x) < opacity;
    }
};

template <bool cutouts, class GetSampler>
RM_FUNCTION auto any_hit_test(const Materials& materials, uint32_t number, GetSampler sampler) {
    if constexpr (cutouts) {
        return Cutouts<GetSampler>{materials, number, sampler};
    } else {
        return AllOpaque{};
    }
}

RM_FUNCTION uint32_t ray_number(uint32_t bounce, bool shadow) {
    return 2 * bounce + (shadow ? 1 : 0);
}

}  // namespace raymill
