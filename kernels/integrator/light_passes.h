// Splits a path's radiance by its first scattering. The path is traced once, with a weight that
// covers all the passes, and each pass then takes its share of what the path brought.
#pragma once

#include "kernels/film/film.h"
#include "kernels/integrator/megakernel.h"

namespace raymill {

struct LobeLight {
    Vec3 diffuse, specular;
    Vec3 white;  // the diffuse light if the base colour were white
};

// It is all zero if the camera's ray was not shaded. The rest of the path is then emission.
struct alignas(16) FirstScattering {
    Vec3 emitted;
    LobeLight direct;
    LobeLight shares;  // of the radiance that the rest of the path brings
    bool is_shaded;
};

// Takes the place of ImageEstimator at the first vertex. A black surface has shading too, so its
// diffuse lobe is sampled, and its path goes on.
struct LobeEstimator : ImageEstimator {
    RM_FUNCTION static LobeSampling lobes_of(uint32_t /*material*/) {
        return LobeSampling::with_black_lobes;
    }

    RM_FUNCTION void note_surface(const SurfaceInteraction& surface, const ShadingPoint& point,
                                  Vec3 /*throughput*/) {
        base_color = point.material.base_color;
        normal = point.normal;
        smooth_normal = surface.smooth_normal;
        is_bumped = point.bumped;
    }

    RM_FUNCTION bool needs_shadow_ray(Vec3 radiance, const LightSample& light,
                                      const BsdfValue& /*scattered*/, Vec3 weight) {
        const float open = is_bumped ? bump_visibility(normal, smooth_normal, light.direction) : 1;
        const float cosine = dot(normal, light.direction);
        lambertian_light = cosine > 0 ? weight * light.weight * (cosine * open / kPi) : Vec3{};
        return largest(radiance + lambertian_light) > 0;
    }

    template <class AnyBsdf>
    RM_FUNCTION Vec3 weight_of(const BsdfSample& sample, const AnyBsdf& bsdf, float /*choice*/) {
        diffuse_weight = bsdf.diffuse_weight();
        const float cosine = maximum(sample.direction.z, 0.0f);
        const Vec3 white = splat(sample.pdf > 0 ? diffuse_weight * cosine / (kPi * sample.pdf) : 0);
        const Vec3 carried = maximum(sample.weight, white);
        const Vec3 divisor = maximum(carried, splat(1e-30f));
        shares = split(quotient(sample.weight, divisor), quotient(white, divisor));
        return carried;
    }

    // A rest that is only rounding is no specular light.
    RM_FUNCTION LobeLight split(Vec3 total, Vec3 white) const {
        const auto rest = [](float all, float part) {
            return all - part > 1e-5f * all ? all - part : 0;
        };
        const Vec3 diffuse = white * base_color;
        return {diffuse,
                {rest(total.x, diffuse.x), rest(total.y, diffuse.y), rest(total.z, diffuse.z)},
                white};
    }

    Vec3 base_color{}, normal{}, smooth_normal{};
    bool is_bumped = false;
    Vec3 lambertian_light{};
    float diffuse_weight = 0;
    LobeLight shares{};
};

// Shades the camera ray's hit, and traces its shadow ray.
template <KernelFeatures features>
RM_FUNCTION Shading split_first_scattering(const SceneView& scene, const RenderParams& params,
                                           const Sampler& sampler, const Hit& hit, Path& path,
                                           FirstScattering& first) {
    LobeEstimator lobes;
    const Shading shading = shade<features>(scene, params, sampler, 0, hit, path, lobes);
    first = {shading.emitted, {}, lobes.shares, true};
    if (!shading.has_shadow) return shading;
    const Visibility light =
        visibility_of<features>(scene, sampler, 0, params.bounces, shading.shadow);
    if (light.is_lit)
        first.direct = lobes.split(shading.shadow.radiance * light.factor,
                                   lobes.lambertian_light * light.factor * lobes.diffuse_weight);
    return shading;
}

// Does as follow_path does, but leaves the light of the first vertex in `first`.
template <KernelFeatures features>
RM_FUNCTION Vec4 follow_split_path(const SceneView& scene, const RenderParams& params,
                                   const Sampler& sampler, Path path, const Hit& hit,
                                   uint64_t& rays, FirstScattering& first) {
    const Shading shading =
        split_first_scattering<features>(scene, params, sampler, hit, path, first);
    rays += shading.has_shadow ? 2 : 1;
    if (!shading.continues) return {{}, shading.coverage};
    const Hit next = next_hit<features>(scene, sampler, 1, path);
    return {follow_from<features, Levels::two>(scene, params, sampler, 1, path, next, rays).xyz,
            shading.coverage};
}

struct alignas(16) LightPassSum {
    PixelSum color;
    FeatureSum::Four diffuse, specular, emission, shading;

    // `rest` is the path's sample without its first vertex. The limit scales the three parts of
    // the colour alike, so that they still add up to it.
    RM_FUNCTION void add(const FirstScattering& first, Vec4 rest, float limit) {
        const auto usable = [](Vec3 light) {
            return minimum(maximum(light, splat(0)), splat(1e30f));
        };
        const Vec3 emitted = usable(first.is_shaded ? first.emitted : rest.xyz);
        const LobeLight own = {usable(first.direct.diffuse + rest.xyz * first.shares.diffuse),
                               usable(first.direct.specular + rest.xyz * first.shares.specular),
                               usable(first.direct.white + rest.xyz * first.shares.white)};
        const Vec3 total = emitted + own.diffuse + own.specular;
        add_sample(color, {total, rest.w}, limit);
        if (rest.w < 0) return;  // A shadow catcher is background.
        const float scale = largest(total) > limit ? limit / largest(total) : 1;
        diffuse.add({own.diffuse * scale, 0});
        specular.add({own.specular * scale, 0});
        emission.add({emitted * scale, 0});
        shading.add(
            {own.white * (largest(own.white) * scale > limit ? limit / largest(own.white) : scale),
             0});
    }

    // What shows behind the objects, or under a caught shadow, counts as emission.
    RM_FUNCTION void write(const PassBuffers& buffers, const ViewPixel& at,
                           const SceneView& scene) const {
        write_color(buffers, at, color, scene.lights.environment, scene.backdrop);
        const uint32_t samples = at.params.samples;
        write_pass<PassType::diffuse>(buffers, at.in_buffers, diffuse.mean(samples));
        write_pass<PassType::specular>(buffers, at.in_buffers, specular.mean(samples));
        write_pass<PassType::shading>(buffers, at.in_buffers, shading.mean(samples));
        const PixelSum unscattered{emission.x,   emission.y, emission.z, color.coverage,
                                   color.caught, color.lit,  color.open};
        write_color<true, PassType::emission>(buffers, at, unscattered, scene.lights.environment,
                                              scene.backdrop);
    }
};

}  // namespace raymill
