// The BSDF of a material's base layer for a fixed outgoing direction `wo`. Directions are in a
// local frame whose +Z is the shading normal on the side of `wo`.
//
// There are four lobes. "Gloss" combines the metal and the dielectric's surface reflection. The
// energy that this reflection leaves over goes to "diffuse" and to "sheet", which is thin-walled
// transmission. Solid "glass" reflects and refracts by the exact Fresnel equations. A white
// material loses no light.
//
// With Dual as its scalar, the BSDF also gives the derivatives of its values. Its probabilities are
// always detached.
#pragma once

#include "kernels/material/albedo_tables.h"
#include "kernels/material/material.h"
#include "kernels/material/microfacet.h"

namespace raymill {

// Below this roughness a surface is a perfect mirror or glass; floats cannot resolve the lobe.
constexpr float kSmoothRoughness = 0.02f;

template <class Real>
struct BasicBsdfValue {
    VectorOf<Real> value;  // the BSDF times the cosine towards the light
    float pdf;             // The solid-angle density with which sample() picks that direction.
};

using BsdfValue = BasicBsdfValue<float>;

// The properties of a material's base that have gradients.
template <class Real>
struct Reflectance {
    VectorOf<Real> base_color;
    Real metallic, roughness, specular;
};

RM_FUNCTION Reflectance<float> reflectance_of(const Material& material) {
    return {material.base_color, material.metallic, material.roughness, material.specular};
}

RM_FUNCTION bool is_lambertian(const Material& material) {
    return material.specular == 0 && material.metallic == 0 && material.transmission == 0;
}

// A lobe that reflects nothing may still have a derivative, which only its samples can find.
enum class LobeSampling {
    by_albedo,
    with_black_lobes,  // A lobe is sampled whatever its colour.
    with_every_lobe,   // So are the lobes that `specular` or `metallic` would bring in.
};

struct BsdfSample {
    Vec3 direction;    // zero if no light can scatter
    Vec3 weight;       // value / pdf; zero if the path ends
    float pdf;         // 0 for a perfect mirror or refraction, which no light sample can find
    bool transmitted;  // True if the direction passes through the surface.
};

// The directional albedo of single-scattering GGX reflection with Schlick's Fresnel term.
template <class Real>
struct GlossAlbedo {
    Real mirror, grazing;

    RM_FUNCTION Real of(Real f0, Real f90) const { return f0 * (mirror - grazing) + f90 * grazing; }
};

template <class Real>
RM_FUNCTION GlossAlbedo<Real> gloss_albedo(const AlbedoTables& tables, Real roughness,
                                           Real cosine) {
    if (roughness < kSmoothRoughness) return {1, schlick_weight(cosine)};
    return {look_up(tables.mirror, roughness, cosine), look_up(tables.grazing, roughness, cosine)};
}

template <class Real, KernelFeatures features = feature::all>
class BasicBsdf {
  public:
    using Vector = VectorOf<Real>;
    using Value = BasicBsdfValue<Real>;

    // `outside` tells whether the viewer is on the front of the surface. `own` takes the place of
    // those values of the material.
    RM_FUNCTION BasicBsdf(const Material& material, const Reflectance<Real>& own,
                          const AlbedoTables* tables, Vector wo, bool outside, LobeSampling lobes)
        : wo_{wo.x, wo.y, maximum(wo.z, 1e-6f)},
          color_(own.base_color),
          ggx_{square(own.roughness)},
          smooth_(material.roughness < kSmoothRoughness),
          lambertian_(!uses(features, feature::gloss) ||
                      (is_lambertian(material) && lobes != LobeSampling::with_every_lobe)) {
        if (!lambertian_) weigh_lobes(material, own, *tables, outside, lobes);
    }

    RM_FUNCTION BasicBsdf(const Material& material, const AlbedoTables* tables, Vec3 wo,
                          bool outside)
        : BasicBsdf(material, reflectance_of(material), tables, wo, outside,
                    LobeSampling::by_albedo) {}

    // Returns false if evaluate() is zero everywhere, so that sampling a light would be wasted.
    RM_FUNCTION bool has_spread() const { return !smooth_ || diffuse_probability_ > 0; }

    // Returns true if sample() reads its `choice`.
    RM_FUNCTION bool has_choice() const { return !lambertian_; }

    // Returns the albedo that the diffuse lobe would have with a white base colour.
    RM_FUNCTION Real diffuse_weight() const { return diffuse_; }

    RM_FUNCTION Value evaluate(Vector wi) const {
        Value total{};
        if (wi.z > 0.0f) {
            const Real cosine = wi.z * (1 / kPi);
            total = {color_ * (diffuse_ * cosine), diffuse_probability_ * detach(cosine)};
        }
        if (lambertian_ || smooth_ || detach(wi.z) == 0) return total;
        if (!kTransmits && wi.z < 0.0f) return total;

        const Vector above = {wi.x, wi.y, absolute(wi.z)};
        const Vector wm = normalize(wo_ + above);
        const Real pdf = 0.25f * ggx_.visible_density(wo_, wm);
        const Real unshadowed = ggx_.unshadowed(wo_, wi);
        if (wi.z > 0.0f) {
            const Real cosine = dot(wo_, wm);
            const Real reflected = has_glass() ? glass_reflectance(cosine) : 0;
            total.value += (gloss(cosine) + splat(glass_ * reflected)) * (pdf * unshadowed);
            total.pdf +=
                (gloss_probability_ + glass_probability_ * detach(reflected)) * detach(pdf);
        } else if constexpr (kTransmits) {
            const Real refracted = has_glass() ? refraction_pdf(wi) : 0;
            total.value =
                color_ * ((sheet_ * pdf + glass_ * refracted / square(eta_)) * unshadowed);
            total.pdf = sheet_probability_ * detach(pdf) + glass_probability_ * detach(refracted);
        }
        return total;
    }

    // For a sample without a pdf, returns the light that the surface mirrors or transmits, and the
    // probability of that direction. The sample's `choice` matters only under a coat.
    RM_FUNCTION Value evaluate_delta(float /*choice*/, bool transmitted) const {
        const Real reflected = has_glass() ? glass_reflectance(wo_.z) : 0;
        if (!transmitted) {
            return {gloss(wo_.z) + splat(glass_ * reflected),
                    gloss_probability_ + glass_probability_ * detach(reflected)};
        }
        return {color_ * (sheet_ + glass_ * (1 - reflected) / square(eta_)),
                sheet_probability_ + glass_probability_ * (1 - detach(reflected))};
    }

    // `choice` picks the lobe and `u` a direction in it; all are uniform in [0, 1).
    RM_FUNCTION BsdfSample sample(float choice, Vec2 u) const {
        if (lambertian_) {
            const Vec3 direction = sample_cosine_hemisphere(u);
            return {direction, color_, direction.z * (1 / kPi), false};
        }
        if (choice < diffuse_probability_) return spread_sample(sample_cosine_hemisphere(u));
        choice -= diffuse_probability_;

        const Vec3 wm = smooth_ ? Vec3{0, 0, 1} : ggx_.sample_visible_normal(wo_, u);
        const float cosine = dot(wo_, wm);
        const Vec3 mirrored = reflect(wo_, wm);
        if (choice < gloss_probability_) {
            return facet_sample(mirrored, mirrored.z > 0, gloss(cosine) / gloss_probability_);
        }
        if (!kTransmits) return {};
        choice -= gloss_probability_;
        if (choice < sheet_probability_) {
            return facet_sample({mirrored.x, mirrored.y, -mirrored.z}, mirrored.z > 0,
                                color_ * (sheet_ / sheet_probability_));
        }
        choice -= sheet_probability_;
        if (!(choice < glass_probability_)) return {};

        const float weight = glass_ / glass_probability_;
        if (choice < glass_probability_ * glass_reflectance(cosine)) {
            return facet_sample(mirrored, mirrored.z > 0, splat(weight));
        }
        // Radiance is concentrated by eta squared on its way into a denser medium.
        const Vec3 refracted = refract(wo_, wm, eta_);
        return facet_sample(refracted, refracted.z < 0, color_ * (weight / square(eta_)));
    }

  private:
    // Unless lobes are sampled by their albedo, this is added to the albedo of each.
    static constexpr float kLeastShare = 0.05f;
    static constexpr bool kTransmits = uses(features, feature::transmission);

    RM_FUNCTION void weigh_lobes(const Material& material, const Reflectance<Real>& own,
                                 const AlbedoTables& tables, bool outside, LobeSampling lobes) {
        const GlossAlbedo<Real> albedo = gloss_albedo(tables, own.roughness, wo_.z);
        const Real lost = 1 / albedo.mirror - 1;

        const float transmission = kTransmits ? material.transmission : 0;
        const float solid = material.thin ? 0 : transmission;
        const Real coated = (1 - own.metallic) * (1 - solid);
        const Vec3 f0 = minimum(
            material.specular_color * square((material.ior - 1) / (material.ior + 1)), splat(1));
        const Vector unscaled_coat = splat(1) + f0 * lost;
        const Vector coat = unscaled_coat * own.specular;
        const Vector metal = (splat(1) + color_ * lost) * own.metallic;
        gloss_f0_ = metal * color_ + coat * f0 * coated;
        gloss_f90_ = metal + coat * coated;

        const Real most_coat = largest(unscaled_coat) * own.specular;
        const Real below = coated * maximum(1 - most_coat * albedo.of(largest(f0), 1), 0.0f);
        const Real sheet = kTransmits && material.thin ? below * transmission : 0;
        diffuse_ = below - sheet;
        sheet_ = sheet / albedo.mirror;

        const Real glass = (1 - own.metallic) * solid;
        float diffuse_share = detach(diffuse_ * average(color_));
        float gloss_share = detach(albedo.of(average(gloss_f0_), average(gloss_f90_)));
        float sheet_share = detach(sheet * average(color_));
        float glass_share = detach(glass);
        if (lobes != LobeSampling::by_albedo) {
            const bool is_metal = lobes == LobeSampling::with_black_lobes && material.metallic == 1;
            const float least = is_metal ? 0 : kLeastShare;
            diffuse_share += least * (1 - transmission);
            gloss_share += kLeastShare;
            sheet_share += least * (transmission - solid);
            glass_share += least * solid;
        }
        const float scale =
            1 / maximum(diffuse_share + gloss_share + sheet_share + glass_share, 1e-20f);
        diffuse_probability_ = diffuse_share * scale;
        gloss_probability_ = gloss_share * scale;
        sheet_probability_ = sheet_share * scale;
        glass_probability_ = glass_share * scale;

        if (has_glass()) {
            // At an index of exactly 1, the half vector of a refraction is undefined.
            const float ior = maximum(material.ior, 1.001f);
            eta_ = outside ? ior : 1 / ior;
            specular_ = own.specular;
            glass_ = smooth_ ? glass
                             : glass / glass_albedo(tables, own.roughness, wo_.z, eta_, specular_);
        }
    }

    RM_FUNCTION bool has_glass() const { return kTransmits && glass_probability_ > 0; }

    RM_FUNCTION Vector gloss(Real cosine) const {
        return mix(gloss_f0_, gloss_f90_, schlick_weight(cosine));
    }

    // `specular` scales a partial reflection. Total internal reflection is left alone, because its
    // energy has nowhere else to go.
    RM_FUNCTION Real glass_reflectance(Real cosine) const {
        const Real reflectance = fresnel_dielectric(cosine, eta_);
        return reflectance < 1.0f ? reflectance * specular_ : 1;
    }

    // Returns the density with which the glass lobe refracts into `wi` (Walter et al. 2007).
    RM_FUNCTION Real refraction_pdf(Vector wi) const {
        const Vector across = wo_ + wi * eta_;
        const Vector wm = normalize(across.z < 0.0f ? -across : across);
        const Real cos_wo = dot(wo_, wm);
        const Real cos_wi = -dot(wi, wm);
        if (!(cos_wo > 0.0f && cos_wi > 0.0f)) return 0;
        return ggx_.visible_density(wo_, wm) * cos_wo * (1 - glass_reflectance(cos_wo)) *
               square(eta_) * cos_wi / dot(across, across);
    }

    RM_FUNCTION BsdfSample spread_sample(Vec3 direction) const {
        const BsdfValue all = evaluate(direction);
        if (!(all.pdf > 0)) return {};
        return {direction, all.value / all.pdf, all.pdf, direction.z < 0};
    }

    RM_FUNCTION BsdfSample facet_sample(Vec3 direction, bool escapes, Vec3 smooth_weight) const {
        if (!escapes) return {};
        return smooth_ ? BsdfSample{direction, smooth_weight, 0, direction.z < 0}
                       : spread_sample(direction);
    }

    Vector wo_;
    Vector color_;
    BasicGgx<Real> ggx_;
    bool smooth_;
    bool lambertian_;
    float eta_ = 1;
    Real specular_ = 1;

    // The weight of each lobe, including energy compensation, and the probability of sampling it.
    Vector gloss_f0_{};
    Vector gloss_f90_{};
    Real diffuse_ = 1;
    Real sheet_ = 0;
    Real glass_ = 0;
    float diffuse_probability_ = 1;
    float gloss_probability_ = 0;
    float sheet_probability_ = 0;
    float glass_probability_ = 0;
};

using Bsdf = BasicBsdf<float>;

}  // namespace raymill
