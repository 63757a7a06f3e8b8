// The complete material is a clear coat over sheen over the base. Each layer passes on the energy
// that it does not reflect towards the viewer. The interface and the local frame are those of Bsdf.
#pragma once

#include "kernels/material/bsdf.h"
#include "kernels/material/sheen.h"
#include "kernels/math/matrix.h"

namespace raymill {

constexpr float kCoatReflectance = 0.04f;  // f0 for the index of 1.5 that glTF fixes

RM_FUNCTION float coat_fresnel(float cosine) {
    return mix(kCoatReflectance, 1.0f, schlick_weight(cosine));
}

// The coat ends abruptly at the base's horizon, which moves when the normal tilts.
// This factor is 1 above it, and spreads the derivative of that step over a narrow band. The band's
// weights are exact for a lobe that is linear there.
RM_FUNCTION float step_at_horizon(float /*height*/) { return 1; }
RM_FUNCTION Dual step_at_horizon(Dual height) {
    constexpr float kBand = 0.05f;
    return {1,
            height.value < kBand ? height.tangent * (4 - height.value * (6 / kBand)) / kBand : 0};
}

template <class Real>
class BasicLayeredBsdf {
  public:
    using Vector = VectorOf<Real>;
    using Value = BasicBsdfValue<Real>;

    // The coat has a normal of its own, given in the base's frame. It does not turn with the base's
    // normal.
    RM_FUNCTION BasicLayeredBsdf(const BasicBsdf<Real>& base, const Layers& layers,
                                 Vec3 coat_normal, const AlbedoTables* tables, Vector wo)
        : base_(base),
          wo_{wo.x, wo.y, maximum(wo.z, 1e-6f)},
          coat_normal_(coat_normal),
          layers_(layers) {
        float under_coat = 1;
        if (layers.clearcoat > 0) {
            const float cosine = maximum(dot(detach(wo), coat_normal), 1e-6f);
            const GlossAlbedo<float> albedo =
                gloss_albedo(*tables, layers.clearcoat_roughness, cosine);
            const float reflected = layers.clearcoat * albedo.of(kCoatReflectance, 1.0f);
            base_weight_ = under_coat = 1 - reflected;
            // The coat is sampled more often than its albedo suggests, because over a dark base it
            // is the only visible lobe.
            coat_probability_ = minimum(reflected + 0.1f * layers.clearcoat, 0.95f);
        }
        if (largest(layers.sheen_color) > 0) {
            // The fitted masking term lets the lobe's albedo exceed 1 at grazing angles, so the
            // lobe is normalized there.
            const Real albedo = look_up<Real>(tables->sheen, layers.sheen_roughness, wo_.z);
            const Real reflected = largest(layers.sheen_color) * minimum(albedo, 1.0f);
            sheen_color_ = layers.sheen_color * (under_coat / maximum(albedo, 1.0f));
            base_weight_ = under_coat * (1 - reflected);
            sheen_probability_ = (1 - coat_probability_) * clamp(detach(reflected), 0.1f, 0.9f);
        }
    }

    RM_FUNCTION bool has_spread() const {
        return base_.has_spread() || sheen_probability_ > 0 || has_rough_coat();
    }
    RM_FUNCTION bool has_choice() const { return base_.has_choice() || base_probability() < 1; }

    RM_FUNCTION Real diffuse_weight() const { return base_.diffuse_weight() * base_weight_; }

    RM_FUNCTION Value evaluate(Vector wi) const {
        Value total = base_.evaluate(wi);
        total = {total.value * base_weight_, total.pdf * base_probability()};
        if (wi.z <= 0.0f) return total;
        if (sheen_probability_ > 0) {
            total.value += sheen_color_ * sheen_value(layers_.sheen_roughness, wo_, wi);
            total.pdf += sheen_probability_ / (2 * kPi);
        }
        if (has_rough_coat() && dot(detach(wi), coat_normal_) > 0) {
            const Ggx ggx{square(layers_.clearcoat_roughness)};
            const Vec3 coat_wo = wo_of_coat();
            const Vec3 coat_wi = basis_around(coat_normal_) * detach(wi);
            const Vec3 wm = normalize(coat_wo + coat_wi);
            const float pdf = 0.25f * ggx.visible_density(coat_wo, wm);
            total.value += splat(layers_.clearcoat * coat_fresnel(dot(coat_wo, wm)) * pdf *
                                 ggx.unshadowed(coat_wo, coat_wi) * step_at_horizon(wi.z));
            total.pdf += coat_probability_ * pdf;
        }
        return total;
    }

    RM_FUNCTION Value evaluate_delta(float choice, bool transmitted) const {
        if (choice < coat_probability_)
            return {splat(layers_.clearcoat * coat_fresnel(wo_of_coat().z)), coat_probability_};
        const Value base = base_.evaluate_delta(choice, transmitted);
        return {base.value * base_weight_, base.pdf * base_probability()};
    }

    RM_FUNCTION BsdfSample sample(float choice, Vec2 u) const {
        BsdfSample sample{};
        if (choice < coat_probability_) {
            sample = sample_coat(u);
        } else if (choice < coat_probability_ + sheen_probability_) {
            sample = {sample_uniform_hemisphere(u), {}, 1, false};
        } else {
            const float rescaled =
                (choice - coat_probability_ - sheen_probability_) / base_probability();
            sample = base_.sample(minimum(rescaled, kBelowOne), u);
            sample.weight = sample.weight * (base_weight_ / base_probability());
        }
        if (sample.pdf == 0 || base_probability() == 1) return sample;
        const BsdfValue all = evaluate(sample.direction);
        if (!(all.pdf > 0)) return {};
        return {sample.direction, all.value / all.pdf, all.pdf, sample.transmitted};
    }

  private:
    RM_FUNCTION float base_probability() const {
        return 1 - coat_probability_ - sheen_probability_;
    }

    RM_FUNCTION bool has_rough_coat() const {
        return coat_probability_ > 0 && layers_.clearcoat_roughness >= kSmoothRoughness;
    }

    RM_FUNCTION Vec3 wo_of_coat() const {
        const Vec3 wo = basis_around(coat_normal_) * detach(wo_);
        return {wo.x, wo.y, maximum(wo.z, 1e-6f)};
    }

    // For a rough coat, this sets only the direction. The caller evaluates the weight and the pdf.
    RM_FUNCTION BsdfSample sample_coat(Vec2 u) const {
        const Vec3 wo = wo_of_coat();
        if (!has_rough_coat()) {
            return {reflect(wo_, coat_normal_),
                    splat(layers_.clearcoat * coat_fresnel(wo.z) / coat_probability_), 0, false};
        }
        const Vec3 mirrored =
            reflect(wo, Ggx{square(layers_.clearcoat_roughness)}.sample_visible_normal(wo, u));
        const Vec3 direction = transposed_times(basis_around(coat_normal_), mirrored);
        if (!(mirrored.z > 0 && direction.z > 0)) return {};
        return {direction, {}, 1, false};
    }

    BasicBsdf<Real> base_;
    Vector wo_;
    Vec3 coat_normal_;
    Layers layers_;
    Vector sheen_color_{};
    Real base_weight_ = 1;
    float coat_probability_ = 0;
    float sheen_probability_ = 0;
};

using LayeredBsdf = BasicLayeredBsdf<float>;

}  // namespace raymill
