// The directional albedo of rough surfaces under single scattering, tabulated when raymill is
// built. Dividing by the albedo restores the energy of multiple scattering (Turquin 2019).
#pragma once

#include "kernels/math/dual.h"

namespace raymill {

constexpr uint32_t kAlbedoSteps = 32;
constexpr uint32_t kAlbedoEtaSteps = 33;
constexpr float kMaxIor = 5;

// Each slice is indexed [roughness][sqrt(wo.z)], and both coordinates run from 0 to 1 inclusive.
struct AlbedoTables {
    using Slice = float[kAlbedoSteps][kAlbedoSteps];
    using Stack = Slice[kAlbedoEtaSteps];  // indexed by eta_coordinate
    Slice mirror;                          // GGX with a Fresnel term of 1
    Slice grazing;                         // GGX with schlick_weight as its Fresnel term
    Slice sheen;                           // the white sheen lobe
    Stack glass;                           // reflected plus transmitted
    Stack glass_without_specular;  // the same, where only total internal reflection reflects
};

// Maps eta to a table coordinate, from 0 at 1 / kMaxIor to 1 at kMaxIor. The resolution is finest
// near eta = 1, where the albedo changes fastest.
RM_FUNCTION float eta_coordinate(float eta) {
    const float contrast = (eta - 1) / (eta + 1) * ((kMaxIor + 1) / (kMaxIor - 1));
    return 0.5f + 0.5f * copysignf(sqrtf(fabsf(contrast)), contrast);
}

template <class Real>
struct TablePosition {
    uint32_t index;
    Real fraction;
};

// At the end of the table, the derivative is that of the last step.
template <class Real>
RM_FUNCTION TablePosition<Real> table_position(Real coordinate, uint32_t steps) {
    const auto scale = static_cast<float>(steps - 1);
    const float position = clamp(detach(coordinate), 0, 0.99999f) * scale;
    const auto index = static_cast<uint32_t>(position);
    return {index, changing_like(position - static_cast<float>(index), coordinate * scale)};
}

template <class Real>
RM_FUNCTION Real look_up(const AlbedoTables::Slice& slice, Real roughness, Real cosine) {
    const TablePosition<Real> r = table_position(roughness, kAlbedoSteps);
    const TablePosition<Real> c = table_position(square_root(cosine), kAlbedoSteps);
    const float* below = slice[r.index] + c.index;
    const float* above = slice[r.index + 1] + c.index;
    return mix(mix(below[0], below[1], c.fraction), mix(above[0], above[1], c.fraction),
               r.fraction);
}

// `specular` moves light from the reflection to the refraction, so the albedo is linear in it.
template <class Real>
RM_FUNCTION Real glass_albedo(const AlbedoTables& tables, Real roughness, Real cosine, float eta,
                              Real specular) {
    const TablePosition<float> e = table_position(eta_coordinate(eta), kAlbedoEtaSteps);
    const auto albedo_in = [&](const AlbedoTables::Stack& stack) {
        return mix(look_up(stack[e.index], roughness, cosine),
                   look_up(stack[e.index + 1], roughness, cosine), e.fraction);
    };
    const Real full = albedo_in(tables.glass);
    if (!kIsDual<Real> && specular >= 1.0f) return full;
    return mix(albedo_in(tables.glass_without_specular), full, specular);
}

}  // namespace raymill
