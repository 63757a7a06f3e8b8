// How a material's base scatters light towards one view direction, in a frame whose +Z is the
// shading normal on the viewer's side.
//
// There are four lobes. "Gloss" is the metal and the dielectric's surface reflection together. What
// that reflection leaves goes to "diffuse" and to "sheet", which is thin transmission. Solid
// "glass" reflects and refracts by the exact Fresnel equations. A white material loses no light.
#pragma once

#include "kernels/material/albedo_tables.h"
#include "kernels/material/material.h"
#include "kernels/material/microfacet.h"

namespace raymill {

// Below this roughness a surface is a perfect mirror or glass; floats cannot resolve the lobe.
constexpr float kSmoothRoughness = 0.02f;

struct BsdfValue {
    Vec3 value;  // the BSDF times the cosine towards the light
    float pdf;   // in solid angle, with which sample() gives that direction
};

struct BsdfSample {
    Vec3 direction;
    Vec3 weight;   // value / pdf; zero if the path ends
    float pdf;     // 0 for a perfect mirror or refraction, which no light sample can find
    bool through;  // it is transmitted
};

// What a GGX reflection with Schlick's Fresnel term returns after one scattering.
struct GlossAlbedo {
    float mirror, grazing;

    RM_FUNCTION float of(float head_on, float at_grazing) const {
        return head_on * (mirror - grazing) + at_grazing * grazing;
    }
};

RM_FUNCTION GlossAlbedo gloss_albedo(const AlbedoTables& tables, float roughness, float cosine) {
    if (roughness < kSmoothRoughness) return {1, schlick_weight(cosine)};
    return {look_up(tables.mirror, roughness, cosine), look_up(tables.grazing, roughness, cosine)};
}

class Bsdf {
  public:
    // `outside` tells whether the viewer is on the front of the surface.
    RM_FUNCTION Bsdf(const Material& material, const AlbedoTables* tables, Vec3 view, bool outside)
        : view_{view.x, view.y, maximum(view.z, 1e-6f)},
          color_(material.base_color),
          ggx_{square(material.roughness)},
          smooth_(material.roughness < kSmoothRoughness),
          lambertian_(material.specular == 0 && material.metallic == 0 &&
                      material.transmission == 0) {
        if (!lambertian_) weigh_lobes(material, *tables, outside);
    }

    // False if evaluate() is zero everywhere, so that sampling a light would be wasted.
    RM_FUNCTION bool has_spread() const { return !smooth_ || diffuse_chance_ > 0; }

    // True if sample() reads its `choice`.
    RM_FUNCTION bool has_choice() const { return !lambertian_; }

    RM_FUNCTION BsdfValue evaluate(Vec3 light) const {
        BsdfValue total{};
        if (light.z > 0) {
            const float cosine = light.z * (1 / kPi);
            total = {color_ * (diffuse_ * cosine), diffuse_chance_ * cosine};
        }
        if (lambertian_ || smooth_ || light.z == 0) return total;

        const Vec3 above = {light.x, light.y, fabsf(light.z)};
        const Vec3 half = normalize(view_ + above);
        const float pdf = 0.25f * ggx_.visible_density(view_, half);
        const float unshadowed = ggx_.unshadowed(view_, light);
        if (light.z > 0) {
            const float cosine = dot(view_, half);
            const float reflected = glass_ > 0 ? glass_reflectance(cosine) : 0;
            total.value += (gloss(cosine) + splat(glass_ * reflected)) * (pdf * unshadowed);
            total.pdf += (gloss_chance_ + glass_chance_ * reflected) * pdf;
        } else {
            const float refracted = glass_ > 0 ? refraction_pdf(light) : 0;
            total.value =
                color_ * ((sheet_ * pdf + glass_ * refracted / square(eta_)) * unshadowed);
            total.pdf = sheet_chance_ * pdf + glass_chance_ * refracted;
        }
        return total;
    }

    // `choice` picks the lobe and `u` a direction in it; all are uniform in [0, 1).
    RM_FUNCTION BsdfSample sample(float choice, Vec2 u) const {
        if (lambertian_) {
            const Vec3 direction = sample_cosine_hemisphere(u);
            return {direction, color_, direction.z * (1 / kPi), false};
        }
        if (choice < diffuse_chance_) return spread_sample(sample_cosine_hemisphere(u));
        choice -= diffuse_chance_;

        const Vec3 facet = smooth_ ? Vec3{0, 0, 1} : ggx_.sample_visible_normal(view_, u);
        const float cosine = dot(view_, facet);
        const Vec3 mirrored = reflect(view_, facet);
        if (choice < gloss_chance_) {
            return facet_sample(mirrored, mirrored.z > 0, gloss(cosine) / gloss_chance_);
        }
        choice -= gloss_chance_;
        if (choice < sheet_chance_) {
            return facet_sample({mirrored.x, mirrored.y, -mirrored.z}, mirrored.z > 0,
                                color_ * (sheet_ / sheet_chance_));
        }
        choice -= sheet_chance_;
        if (!(choice < glass_chance_)) return {};

        const float weight = glass_ / glass_chance_;
        if (choice < glass_chance_ * glass_reflectance(cosine)) {
            return facet_sample(mirrored, mirrored.z > 0, splat(weight));
        }
        // Radiance is concentrated by eta squared on its way into a denser medium.
        const Vec3 refracted = refract(view_, facet, eta_);
        return facet_sample(refracted, refracted.z < 0, color_ * (weight / square(eta_)));
    }

  private:
    RM_FUNCTION void weigh_lobes(const Material& material, const AlbedoTables& tables,
                                 bool outside) {
        const float roughness = material.roughness;
        const GlossAlbedo albedo = gloss_albedo(tables, roughness, view_.z);
        const float lost = 1 / albedo.mirror - 1;

        const float solid = material.thin ? 0 : material.transmission;
        const float coated = (1 - material.metallic) * (1 - solid);
        const Vec3 f0 = minimum(
            material.specular_color * square((material.ior - 1) / (material.ior + 1)), splat(1));
        const Vec3 coat = (splat(1) + f0 * lost) * material.specular;
        const Vec3 metal = (splat(1) + color_ * lost) * material.metallic;
        gloss_head_on_ = metal * color_ + coat * f0 * coated;
        gloss_grazing_ = metal + coat * coated;

        const float below = coated * maximum(1 - largest(coat) * albedo.of(largest(f0), 1), 0.0f);
        const float sheet = material.thin ? below * material.transmission : 0;
        diffuse_ = below - sheet;
        sheet_ = sheet / albedo.mirror;

        const float glass = (1 - material.metallic) * solid;
        if (glass > 0) {
            const float ior = maximum(material.ior, 1.001f);  // at 1 no facet explains a direction
            eta_ = outside ? ior : 1 / ior;
            specular_ = material.specular;
            glass_ = smooth_ ? glass : glass / glass_albedo(tables, roughness, view_.z, eta_);
        }

        const float diffuse_share = diffuse_ * average(color_);
        const float gloss_share = albedo.of(average(gloss_head_on_), average(gloss_grazing_));
        const float sheet_share = sheet * average(color_);
        const float scale = 1 / maximum(diffuse_share + gloss_share + sheet_share + glass, 1e-20f);
        diffuse_chance_ = diffuse_share * scale;
        gloss_chance_ = gloss_share * scale;
        sheet_chance_ = sheet_share * scale;
        glass_chance_ = glass * scale;
    }

    RM_FUNCTION Vec3 gloss(float cosine) const {
        return mix(gloss_head_on_, gloss_grazing_, schlick_weight(cosine));
    }

    // `specular` dims a partial reflection; a total one has nowhere else to go.
    RM_FUNCTION float glass_reflectance(float cosine) const {
        const float reflectance = fresnel_dielectric(cosine, eta_);
        return reflectance < 1 ? reflectance * specular_ : 1;
    }

    // The density with which the glass lobe refracts into `light` (Walter et al. 2007).
    RM_FUNCTION float refraction_pdf(Vec3 light) const {
        const Vec3 across = view_ + light * eta_;
        const Vec3 facet = normalize(across.z < 0 ? -across : across);
        const float view_cosine = dot(view_, facet);
        const float light_cosine = -dot(light, facet);
        if (!(view_cosine > 0 && light_cosine > 0)) return 0;
        return ggx_.visible_density(view_, facet) * view_cosine *
               (1 - glass_reflectance(view_cosine)) * square(eta_) * light_cosine /
               dot(across, across);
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

    Vec3 view_;
    Vec3 color_;
    Ggx ggx_;
    bool smooth_;
    bool lambertian_;
    float eta_ = 1;
    float specular_ = 1;

    // The lobes' strengths, energy compensation included, and how often each is sampled.
    Vec3 gloss_head_on_{};
    Vec3 gloss_grazing_{};
    float diffuse_ = 1;
    float sheet_ = 0;
    float glass_ = 0;
    float diffuse_chance_ = 1;
    float gloss_chance_ = 0;
    float sheet_chance_ = 0;
    float glass_chance_ = 0;
};

}  // namespace raymill
