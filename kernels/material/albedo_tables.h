// The directional albedo of rough surfaces under single scattering, tabulated when raymill is
// built. Dividing by the albedo restores the energy of multiple scattering (Turquin 2019).
#pragma once

#include "kernels/math/vector.h"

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

struct TablePosition {
    uint32_t index;
    float fraction;
};

RM_FUNCTION TablePosition table_position(float coordinate, uint32_t steps) {
    const float position = clamp(coordinate, 0, 0.99999f) * static_cast<float>(steps - 1);
    const auto index = static_cast<uint32_t>(position);
    return {index, position - static_cast<float>(index)};
}

RM_FUNCTION float look_up(const AlbedoTables::Slice& slice, float roughness, float cosine) {
    const TablePosition r = table_position(roughness, kAlbedoSteps);
    const TablePosition c = table_position(sqrtf(cosine), kAlbedoSteps);
    const float* below = slice[r.index] + c.index;
    const float* above = slice[r.index + 1] + c.index;
    return mix(mix(below[0], below[1], c.fraction), mix(above[0], above[1], c.fraction),
               r.fraction);
}

// `specular` moves light from the reflection to the refraction, so the albedo is linear in it.
RM_FUNCTION float glass_albedo(const AlbedoTables& tables, float roughness, float cosine, float eta,
                               float specular) {
    const TablePosition e = table_position(eta_coordinate(eta), kAlbedoEtaSteps);
    const auto albedo_in = [&](const AlbedoTables::Stack& stack) {
        return mix(look_up(stack[e.index], roughness, cosine),
                   look_up(stack[e.index + 1], roughness, cosine), e.fraction);
    };
    const float full = albedo_in(tables.glass);
    return specular < 1 ? mix(albedo_in(tables.glass_without_specular), full, specular) : full;
}

}  // namespace raymill
