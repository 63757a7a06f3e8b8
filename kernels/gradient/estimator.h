// How paths are sampled for gradients. A value of zero may have a derivative, so no choice may
// depend on whether a material reflects, or a light emits, anything at all.
#pragma once

#include "kernels/gradient/parameters.h"
#include "kernels/integrator/path.h"

namespace raymill {

// Replay finds the light beyond a vertex by dividing by the vertex's weight. So no channel of a
// weight is less than this, and a path goes on from a black surface.
constexpr float kLeastWeight = 0x1p-10f;

// A path that is dim only because of a parameter's value must not be ended for it.
constexpr float kLeastSurvival = 0.5f;

RM_FUNCTION float incident_light(Vec3 contribution, Vec3 throughput) {
    return minimum(largest(quotient(contribution, maximum(throughput, splat(1e-30f)))), 1e30f);
}

// Takes the place of ImageEstimator at one vertex, and keeps what differentiating it needs.
struct GradientEstimator {
    RM_FUNCTION explicit GradientEstimator(const MaterialParameters* parameters)
        : materials(parameters) {}

    RM_FUNCTION LobeSampling lobes_of(uint32_t material) const {
        const MaterialParameters& own = materials[material];
        if (own.metallic.any() || own.specular.any()) return LobeSampling::with_every_lobe;
        return own.any ? LobeSampling::with_black_lobes : LobeSampling::by_albedo;
    }

    RM_FUNCTION void note_surface(const SurfaceInteraction& hit_surface, const ShadingPoint& point,
                                  Vec3 arriving) {
        surface = hit_surface;
        shading_point = point;
        throughput = arriving;
    }

    RM_FUNCTION bool needs_shadow_ray(Vec3 /*radiance*/, const LightSample& sample,
                                      const BsdfValue& scattered, Vec3 sample_weight) {
        light = sample;
        light_bsdf = scattered.value;
        light_weight = sample_weight;
        return sample.scale > 0 && scattered.pdf > 0;
    }

    template <class AnyBsdf>
    RM_FUNCTION Vec3 weight_of(const BsdfSample& sample, const AnyBsdf& bsdf, float lobe_choice) {
        next = sample;
        choice = lobe_choice;
        if (dot(sample.direction, sample.direction) == 0) return {};
        if (sample.pdf == 0) {
            const BsdfValue delta = bsdf.evaluate_delta(choice, sample.transmitted);
            next.weight = delta.value / delta.pdf;
        }
        return raised_weight();
    }

    RM_FUNCTION static float survival(uint32_t bounce, float strength, bool /*is_late*/) {
        return bounce < kLateRouletteBounce ? 1 : clamp(strength, kLeastSurvival, 1);
    }

    RM_FUNCTION void note_blocked_by_bump() { is_blocked = true; }

    RM_FUNCTION Vec3 raised_weight() const { return maximum(next.weight, splat(kLeastWeight)); }

    // Returns the brightest light that the vertex met, whatever the path's throughput was before.
    RM_FUNCTION float brightest(const Shading& shading, Vec3 before) const {
        const float found = incident_light(shading.emitted, before);
        // The colour of an unlit surface is a light of strength 1.
        const float own = shading_point.absorbs ? 1 : 0;
        const float sampled = shading.has_shadow ? largest(light.weight) : 0;
        return minimum(maximum(maximum(found, own), sampled), 1e30f);
    }

    const MaterialParameters* materials;

    SurfaceInteraction surface{};
    ShadingPoint shading_point{};
    Vec3 throughput{};

    LightSample light{};
    Vec3 light_bsdf{};
    Vec3 light_weight{};

    BsdfSample next{};  // with its true weight
    float choice = 0;
    bool is_blocked = false;
};

}  // namespace raymill
