// The "Charlie" lobe for cloth (Estevez and Kulla 2017), as KHR_materials_sheen specifies it.
#pragma once

#include "kernels/math/dual.h"

namespace raymill {

// Below this roughness, the lobe collapses to a line at the horizon.
constexpr float kLeastSheenRoughness = 0.1f;

// The paper's fit of Smith's Lambda.
template <class Real>
RM_FUNCTION Real sheen_masking(Real cosine, float alpha) {
    const float t = square(1 - alpha);
    const auto fit = [t](Real x) {
        return mix(21.5473f, 25.3245f, t) /
                   (1 + mix(3.82987f, 3.32435f, t) * power(x, mix(0.19823f, 0.16801f, t))) +
               mix(-1.97760f, -1.27393f, t) * x + mix(-4.32054f, -4.85967f, t);
    };
    return exponential(cosine < 0.5f ? fit(cosine)
                                     : 2 * fit(0.5f) - fit(maximum(1 - cosine, 0.0f)));
}

// Returns the white lobe times the cosine of `wi`. Both directions must be above the surface.
template <class Vector>
RM_FUNCTION auto sheen_value(float roughness, Vector wo, Vector wi) {
    const float alpha = square(maximum(roughness, kLeastSheenRoughness));
    const Vector wm = normalize(wo + wi);
    const auto fibres =
        (2 + 1 / alpha) * power(square(wm.x) + square(wm.y), 0.5f / alpha) / (2 * kPi);
    return fibres / (4 * wo.z * (1 + sheen_masking(wo.z, alpha) + sheen_masking(wi.z, alpha)));
}

}  // namespace raymill
