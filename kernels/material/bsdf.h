// The BSDF of a material's base layer for a fixed outgoing direction `wo`. Directions are in a
// local frame whose +Z is the shading normal on the side of `wo`.
//
// There are four lobes. "Gloss" combines the metal and the dielectric's surface reflection. The
// energy that this reflection leaves over goes to "diffuse" and to "sheet", which is thin-walled
// transmission. Solid "glass" reflects and refracts by the exact Fresnel equations. A white
// material loses no light.
#pragma once

#include "kernels/material/albedo_tables.h"
#include "kernels/material/material.h"
#include "kernels/material/microfacet.h"

namespace raymill {

// Below this roughness a surface is a perfect mirror or glass; floats cannot resolve the lobe.
constexpr float kSmoothRoughness = 0.02f;

struct BsdfValue {
    Vec3 value;  // the BSDF times the cosine towards the light
    float pdf;   // The solid-angle density with which sample() picks that direction.
};

struct BsdfSample {
    Vec3 direction;
    Vec3 weight;       // value / pdf; zero if the path ends
    float pdf;         // 0 for a perfect mirror or refraction, which no light sample can find
    bool transmitted;  // True if the direction passes through the surface.
};

// The directional albedo of single-scattering GGX reflection with Schlick's Fresnel term.
struct GlossAlbedo {
    float mirror, grazing;

    RM_FUNCTION float of(float f0, float f90) const {
        return f0 * (mirror - grazing) + f90 * grazing;
    }
};

RM_FUNCTION GlossAlbedo gloss_albedo(const AlbedoTables& tables, float roughness, float cosine) {
    if (roughness < kSmoothRoughness) return {1, schlick_weight(cosine)};
    return {look_up(tables.mirror, roughness, cosine), look_up(tables.grazing, roughness, cosine)};
}

class Bsdf {
  public:
    // `outside` tells whether the viewer is on the front of the surface.
    RM_FUNCTION Bsdf(const Material& material, const AlbedoTables* tables, Vec3 wo, bool outside)
        : wo_{wo.x, wo.y, maximum(wo.z, 1e-6f)},
          color_(material.base_color),
          ggx_{square(material.roughness)},
          smooth_(material.roughness < kSmoothRoughness),
          lambertian_(material.specular == 0 && material.metallic == 0 &&
                      material.transmission == 0) {
        if (!lambertian_) weigh_lobes(material, *tables, outside);
    }

    // Returns false if evaluate() is zero everywhere, so that sampling a light would be wasted.
    RM_FUNCTION bool has_spread() const { return !smooth_ || diffuse_probability_ > 0; }

    // Returns true if sample() reads its `choice`.
    RM_FUNCTION bool has_choice() const { return !lambertian_; }

    RM_FUNCTION BsdfValue evaluate(Vec3 wi) const {
        BsdfValue total{};
        if (wi.z > 0) {
            const float cosine = wi.z * (1 / kPi);
            total = {color_ * (diffuse_ * cosine), diffuse_probability_ * cosine};
        }
        if (lambertian_ || smooth_ || wi.z == 0) return total;

        const Vec3 above = {wi.x, wi.y, fabsf(wi.z)};
        const Vec3 wm = normalize(wo_ + above);
        const float pdf = 0.25f * ggx_.visible_density(wo_, wm);
        const float unshadowed = ggx_.unshadowed(wo_, wi);
        if (wi.z > 0) {
            const float cosine = dot(wo_, wm);
            const float reflected = glass_ > 0 ? glass_reflectance(cosine) : 0;
            total.value += (gloss(cosine) + splat(glass_ * reflected)) * (pdf * unshadowed);
            total.pdf += (gloss_probability_ + glass_probability_ * reflected) * pdf;
        } else {
            const float refracted = glass_ > 0 ? refraction_pdf(wi) : 0;
            total.value =
                color_ * ((sheet_ * pdf + glass_ * refracted / square(eta_)) * unshadowed);
            total.pdf = sheet_probability_ * pdf + glass_probability_ * refracted;
        }
        return total;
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
    RM_FUNCTION void weigh_lobes(const Material& material, const AlbedoTables& tables,
                                 bool outside) {
        const float roughness = material.roughness;
        const GlossAlbedo albedo = gloss_albedo(tables, roughness, wo_.z);
        const float lost = 1 / albedo.mirror - 1;

        const float solid = material.thin ? 0 : material.transmission;
        const float coated = (1 - material.metallic) * (1 - solid);
        const Vec3 f0 = minimum(
            material.specular_color * square((material.ior - 1) / (material.ior + 1)), splat(1));
        const Vec3 coat = (splat(1) + f0 * lost) * material.specular;
        const Vec3 metal = (splat(1) + color_ * lost) * material.metallic;
        gloss_f0_ = metal * color_ + coat * f0 * coated;
        gloss_f90_ = metal + coat * coated;

        const float below = coated * maximum(1 - largest(coat) * albedo.of(largest(f0), 1), 0.0f);
        const float sheet = material.thin ? below * material.transmission : 0;
        diffuse_ = below - sheet;
        sheet_ = sheet / albedo.mirror;

        const float glass = (1 - material.metallic) * solid;
        if (glass > 0) {
            // At an index of exactly 1, the half vector of a refraction is undefined.
            const float ior = maximum(material.ior, 1.001f);
            eta_ = outside ? ior : 1 / ior;
            specular_ = material.specular;
            glass_ =
                smooth_ ? glass : glass / glass_albedo(tables, roughness, wo_.z, eta_, specular_);
        }

        const float diffuse_share = diffuse_ * average(color_);
        const float gloss_share = albedo.of(average(gloss_f0_), average(gloss_f90_));
        const float sheet_share = sheet * average(color_);
        const float scale = 1 / maximum(diffuse_share + gloss_share + sheet_share + glass, 1e-20f);
        diffuse_probability_ = diffuse_share * scale;
        gloss_probability_ = gloss_share * scale;
        sheet_probability_ = sheet_share * scale;
        glass_probability_ = glass * scale;
    }

    RM_FUNCTION Vec3 gloss(float cosine) const {
        return mix(gloss_f0_, gloss_f90_, schlick_weight(cosine));
    }

    // `specular` scales a partial reflection. Total internal reflection is left alone, because its
    // energy has nowhere else to go.
    RM_FUNCTION float glass_reflectance(float cosine) const {
        const float reflectance = fresnel_dielectric(cosine, eta_);
        return reflectance < 1 ? reflectance * specular_ : 1;
    }

    // Returns the density with which the glass lobe refracts into `wi` (Walter et al. 2007).
    RM_FUNCTION float refraction_pdf(Vec3 wi) const {
        const Vec3 across = wo_ + wi * eta_;
        const Vec3 wm = normalize(across.z < 0 ? -across : across);
        const float cos_wo = dot(wo_, wm);
        const float cos_wi = -dot(wi, wm);
        if (!(cos_wo > 0 && cos_wi > 0)) return 0;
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

    Vec3 wo_;
    Vec3 color_;
    Ggx ggx_;
    bool smooth_;
    bool lambertian_;
    float eta_ = 1;
    float specular_ = 1;

    // The weight of each lobe, including energy compensation, and the probability of sampling it.
    Vec3 gloss_f0_{};
    Vec3 gloss_f90_{};
    float diffuse_ = 1;
    float sheet_ = 0;
    float glass_ = 0;
    float diffuse_probability_ = 1;
    float gloss_probability_ = 0;
    float sheet_probability_ = 0;
    float glass_probability_ = 0;
};

}  // namespace raymill
