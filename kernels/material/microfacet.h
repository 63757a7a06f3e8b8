// The GGX distribution with height-correlated Smith masking, and Fresnel's equations.
// Directions are unit vectors that point away from a surface whose normal is +Z.
#pragma once

#include "kernels/math/dual.h"
#include "kernels/sampling/warp.h"

namespace raymill {

// Returns the Fresnel reflectance of a dielectric. `eta` is the index of refraction of the far side
// divided by that of the near side.
template <class Real>
RM_FUNCTION Real fresnel_dielectric(Real cosine, float eta) {
    const Real g_squared = eta * eta - 1 + cosine * cosine;
    if (g_squared <= 0.0f) return 1;
    const Real g = square_root(g_squared);
    const Real s = (cosine - g) / (cosine + g);
    const Real p = (eta * eta * cosine - g) / (eta * eta * cosine + g);
    return 0.5f * (s * s + p * p);
}

// Returns the weight with which Schlick's approximation blends from f0 to f90.
template <class Real>
RM_FUNCTION Real schlick_weight(Real cosine) {
    const Real m = clamp(1 - cosine, 0, 1);
    return square(m * m) * m;
}

// Refracts `v` about `normal` by Snell's law. The caller has ruled out total internal reflection.
RM_FUNCTION Vec3 refract(Vec3 v, Vec3 normal, float eta) {
    const float cosine = dot(v, normal);
    return (normal * (cosine - safe_sqrt(eta * eta - 1 + cosine * cosine)) - v) / eta;
}

template <class Real>
struct BasicGgx {
    using Vector = VectorOf<Real>;

    Real alpha;  // roughness squared

    // Samples a normal that is visible from `wo`, with Dupuy and Benyoub's spherical caps (2023).
    RM_FUNCTION Vec3 sample_visible_normal(Vec3 wo, Vec2 u) const {
        const Vec3 stretched = normalize(Vec3{alpha * wo.x, alpha * wo.y, wo.z});
        const float height = (1 - u.x) * (1 + stretched.z);
        const float radius = safe_sqrt(1 - square(height - stretched.z));
        const Vec2 p = on_circle(u.y);
        return normalize(Vec3{alpha * (radius * p.x + stretched.x),
                              alpha * (radius * p.y + stretched.y), height});
    }

    // Returns the solid-angle density of sample_visible_normal, divided by dot(wo, normal).
    RM_FUNCTION Real visible_density(Vector wo, Vector normal) const {
        const Real spread = square(normal.x) + square(normal.y) + square(alpha * normal.z);
        return square(alpha / spread) * (2 / kPi) / (wo.z + stretched_length(wo));
    }

    // Returns G2 / G1: the share of the microfacets visible from `wo` that are visible from `wi`
    // too.
    RM_FUNCTION Real unshadowed(Vector wo, Vector wi) const {
        const Real wo_length = stretched_length(wo);
        return absolute(wi.z) * (wo.z + wo_length) /
               (absolute(wi.z) * wo_length + wo.z * stretched_length(wi));
    }

    RM_FUNCTION Real stretched_length(Vector v) const {
        return square_root(square(alpha) * (v.x * v.x + v.y * v.y) + v.z * v.z);
    }
};

using Ggx = BasicGgx<float>;

}  // namespace raymill
