// The smooth part of the colour's gradient with respect to geometry: how the first hit, its normal,
// its textures and its direct light change. A point on a local light stays on that light, and any
// other direction stays as it is. Light that comes from other surfaces is taken as constant.
#pragma once

#include "kernels/film/backdrop.h"
#include "kernels/gradient/first_hit.h"
#include "kernels/integrator/megakernel.h"

namespace raymill {

// Follows a path from its hit at this bounce, and returns its radiance and coverage.
template <KernelFeatures features>
RM_SHARED_FUNCTION Vec4 radiance_from(const SceneView& scene, uint32_t bounces, Sampler sampler,
                                      uint32_t bounce, Path path, Hit hit) {
    RenderParams params{};
    params.bounces = bounces;
    uint64_t rays = 0;
    return follow_from<features, Levels::two>(scene, params, sampler, bounce, path, hit, rays);
}

template <KernelFeatures features>
RM_SHARED_FUNCTION Hit first_hit_of(const SceneView& scene, Sampler sampler, uint32_t bounce,
                                    Ray ray) {
    return next_hit<features>(scene, sampler, bounce, {ray});
}

// Returns the share of a light sample of the first hit that arrives.
template <KernelFeatures features>
RM_SHARED_FUNCTION Vec3 share_arriving(const SceneView& scene, uint32_t bounces, Sampler sampler,
                                       ShadowRay shadow) {
    return visibility_of<features>(scene, sampler, 0, bounces, shadow).factor;
}

// Returns the gradient of the loss with respect to a pixel's colour, before any backdrop.
RM_FUNCTION Vec4 color_adjoint(const SceneView& scene, const Adjoints& adjoints,
                               const RenderParams& params, uint32_t pixel, uint64_t in_buffers) {
    const Vec3 of_color = three_at(adjoints.color, 4 * in_buffers);
    if (scene.backdrop.width == 0) return {of_color, adjoints.color[4 * in_buffers + 3]};
    return {of_color, -dot(of_color, over_backdrop({}, scene.backdrop, params, pixel).xyz)};
}

// Takes the place of ImageEstimator at the first hit, and keeps what differentiating it needs.
struct FirstHitEstimator : ImageEstimator {
    RM_FUNCTION void note_surface(const SurfaceInteraction& hit_surface, const ShadingPoint& point,
                                  Vec3 /*throughput*/) {
        surface = hit_surface;
        shading_point = point;
    }

    RM_FUNCTION bool needs_shadow_ray(Vec3 radiance, const LightSample& sample,
                                      const BsdfValue& /*scattered*/, Vec3 weight) {
        light = sample;
        light_weight = weight * sample.weight;
        return largest(radiance) > 0;
    }

    template <class AnyBsdf>
    RM_FUNCTION Vec3 weight_of(const BsdfSample& sample, const AnyBsdf& /*bsdf*/,
                               float /*choice*/) {
        next = sample;
        return sample.weight;
    }

    RM_FUNCTION void note_blocked_by_bump() { is_blocked = true; }

    bool is_blocked = false;
    SurfaceInteraction surface{};
    ShadingPoint shading_point{};
    LightSample light{};
    Vec3 light_weight{};  // all that multiplies the BSDF's value, but for visibility
    BsdfSample next{};
};

// One of the two directions that the first hit samples.
struct ScatteredTerm {
    Vec3 wi;
    Vec3 adjoint;  // of the BSDF's value
    Vec3 value;
    Vec3 slopes[2];  // of that value, as `wi` tilts along the first two axes of basis_around(wi)

    // Returns the gradient with respect to `wi`, for some part of the adjoint.
    RM_FUNCTION Vec3 gradient_of_wi(Vec3 part) const {
        return transposed_times(basis_around(wi), {dot(part, slopes[0]), dot(part, slopes[1]), 0});
    }
};

template <KernelFeatures features>
class SmoothTerm {
  public:
    RM_FUNCTION SmoothTerm(const GeometrySums& sums, const RenderParams& params, uint32_t pixel,
                           uint32_t sample)
        : sums_(sums),
          scene_(sums.scene),
          at_(view_pixel(params, pixel)),
          view_(pixel / (params.width * params.height)),
          sampler_(at_.params.noise_key, at_.pixel, sample),
          of_radiance_(three_at(sums.view.adjoints.color, 4 * at_.in_buffers) /
                       static_cast<float>(params.samples)) {}

    RM_FUNCTION void run() {
        Path path = start_path(at_.params, sampler_, at_.pixel);
        if (!(largest(absolute(of_radiance_)) > 0) || path.throughput.x == 0) return;
        ray_ = path.ray;
        hit_ = first_hit_of<features>(scene_, sampler_, 0, ray_);
        if (hit_.instance == kNoInstance) return add_background();
        const GeometryView& view = sums_.view;
        if (view.camera_rows == kNoRow && !view.lights_move &&
            !sums_.wants(hit_.instance, hit_.triangle))
            return;
        const Shading shading =
            shade<features>(scene_, at_.params, sampler_, 0, hit_, path, vertex_);
        if (vertex_.shading_point.catches) return;

        ScatteredTerm &light = terms_[0], &bounce = terms_[1];
        light.wi = vertex_.light.direction;
        if (shading.has_shadow)
            light.adjoint =
                of_radiance_ * vertex_.light_weight *
                share_arriving<features>(scene_, at_.params.bounces, sampler_, shading.shadow);
        bounce.wi =
            transposed_times(basis_around(vertex_.shading_point.normal), vertex_.next.direction);
        Hit next{};
        // A perfect mirror has no density, and passes no gradient.
        const bool bounces = shading.continues && vertex_.next.pdf > 0;
        if (bounces) {
            path.throughput = splat(1 / vertex_.next.pdf);
            next = first_hit_of<features>(scene_, sampler_, 1, path.ray);
            // This weight is small enough for Russian roulette, and keeps black channels.
            const float weight = maximum(largest(vertex_.next.weight), 1e-6f);
            Path onward = path;
            onward.throughput = splat(weight);
            bounce.adjoint =
                of_radiance_ * path.throughput / weight *
                radiance_from<features>(scene_, at_.params.bounces, sampler_, 1, onward, next).xyz;
        }

        differentiate_bsdf();
        differentiate_bend();
        if (shading.has_shadow) add_sampled_light(light);
        if (bounces && !vertex_.is_blocked) add_found_lights(bounce, path, next);
        add_hit(sums_, view_, at_.params.camera, ray_, vertex_.surface, adjoint_);
    }

  private:
    RM_FUNCTION void add_background() const {
        const Environment& sky = scene_.lights.environment;
        if (sums_.view.camera_rows == kNoRow || !sky.visible || sky.width == 0) return;
        const float step = 1 / (4 * static_cast<float>(sky.width));
        FrameAdjoint camera{};
        RM_KEEP_LOOP
        for (uint32_t i = 0; i < 4; ++i) {
            const Vec3 along = transposed_times(basis_around(ray_.direction), unit_vector(i / 2)) *
                               (i % 2 == 0 ? 1.0f : -1.0f);
            const Vec3 seen =
                environment_towards(sky, normalize(ray_.direction + along * step)).radiance;
            camera.add_vector(along * (dot(of_radiance_, seen) / (2 * step)), ray_.direction);
        }
        sums_.add_camera(view_, camera);
    }

    // Returns how the material changes along the surface, and adds the changes that are not the
    // BSDF's own. `tilt` gets that of the shading normal.
    RM_FUNCTION Reflectance<Dual> textures_along(Vec3 along, Vec3& tilt) {
        const TextureProbe probe(scene_.geometry, at_.params.camera, vertex_.surface, hit_, along);
        const Material& own = vertex_.shading_point.material;
        Material change{};
        RM_KEEP_LOOP
        for (uint32_t side = 0; side < 2; ++side) {
            const float rate = probe.weight(side);
            const ShadingPoint near = shading_point_at<features>(
                scene_, probe.at(side), -ray_.direction, hit_.front != 0, true);
            change.base_color += (near.material.base_color - own.base_color) * rate;
            change.emission += (near.material.emission - own.emission) * rate;
            change.metallic += (near.material.metallic - own.metallic) * rate;
            change.roughness += (near.material.roughness - own.roughness) * rate;
            change.specular += (near.material.specular - own.specular) * rate;
            tilt += (near.normal - vertex_.shading_point.normal) * rate;
        }
        if (faces_ray(own, hit_)) adjoint_.slide += along * dot(of_radiance_, change.emission);
        return {{own.base_color, change.base_color},
                {own.metallic, change.metallic},
                {own.roughness, change.roughness},
                {own.specular, change.specular}};
    }

    // Returns the factor of bump_visibility, given the cosines of the smooth and the mapped normal.
    // Whether a bump blocks the sampled ray is random, so there the probability of what happened is
    // differentiated, and divided by.
    RM_FUNCTION Dual past_bumps(const ScatteredTerm& term, Dual smooth, Dual mapped) const {
        const Dual open =
            bump_visibility(DualVec3(0, 0, mapped / maximum(smooth, 1e-6f)), {0, 0, 1}, {0, 0, 1});
        if (&term == terms_) return open;
        const Dual chance = vertex_.is_blocked ? 1 - open : open;
        return {1, chance.tangent / maximum(chance.value, 1e-3f)};
    }

    // The BSDF is evaluated in dual numbers, as wo and wi tilt, and as the point slides. A tilt of
    // the normal is the opposite tilt of both directions.
    RM_FUNCTION void differentiate_bsdf() {
        const ShadingPoint& point = vertex_.shading_point;
        const Material& own = point.material;
        const Mat3 to_local = basis_around(point.normal);
        const Vec3 wo = -ray_.direction;
        const Coverage coverage = scene_.materials.details[vertex_.surface.material].coverage;
        const bool is_textured =
            uses(features, feature::textures) && (coverage.textured != 0 || coverage.vertex_colors);
        Vec3 of_wo{};
        RM_KEEP_LOOP
        for (uint32_t round = 0; round < (is_textured ? 6u : 4u); ++round) {
            const bool tilts_wi = round < 2, slides = round >= 4;
            const Vec3 axis = unit_vector(round % 2);
            const Vec3 along =
                transposed_times(basis_around(slides ? vertex_.surface.normal : wo), axis);
            Reflectance<Dual> reflectance{own.base_color, own.metallic, own.roughness,
                                          own.specular};
            Vec3 tilt{};
            if (uses(features, feature::textures) && slides)
                reflectance = textures_along(along, tilt);
            if (point.absorbs) continue;
            const Vec3 turn = cross(tilt, point.normal);
            const Vec3 wo_change = slides ? cross(turn, wo) : (tilts_wi ? Vec3{} : along);
            const auto bsdf = make_bsdf<features>(point, reflectance, scene_.materials, to_local,
                                                  DualVec3(to_local * wo, to_local * wo_change),
                                                  hit_.front != 0, LobeSampling::by_albedo);
            RM_KEEP_LOOP
            for (ScatteredTerm& term : terms_) {
                if (!(largest(absolute(term.adjoint)) > 0)) continue;
                const Vec3 wi_change =
                    tilts_wi ? transposed_times(basis_around(term.wi), axis) : cross(turn, term.wi);
                const DualVec3 local{to_local * term.wi, to_local * wi_change};
                DualVec3 value = bsdf.evaluate(local).value;
                if (uses(features, feature::normal_maps) && point.bumped && local.z >= 0.0f) {
                    const Vec3 smooth = vertex_.surface.smooth_normal;
                    const float height = dot(smooth, term.wi);
                    if (round == 0)
                        of_smooth_normal_ +=
                            term.wi * (dot(term.adjoint, detach(value)) *
                                       past_bumps(term, {height, 1}, local.z.value).tangent);
                    value =
                        value *
                        past_bumps(term, {height, tilts_wi ? dot(smooth, wi_change) : 0}, local.z);
                }
                const Vec3 change = tangent_of(value);
                term.value = detach(value);
                if (tilts_wi) term.slopes[round] = change;
                if (!tilts_wi)
                    (slides ? adjoint_.slide : of_wo) += along * dot(term.adjoint, change);
            }
        }
        adjoint_.direction = -of_wo;
        adjoint_.torque = cross(of_wo, wo);
        for (const ScatteredTerm& term : terms_) {
            if (largest(absolute(term.adjoint)) > 0)
                adjoint_.torque += cross(term.gradient_of_wi(term.adjoint), term.wi);
        }
    }

    // Takes the torque back through keep_reflection_outside, where that has bent the normal.
    RM_FUNCTION void differentiate_bend() {
        const SurfaceInteraction& surface = vertex_.surface;
        const ShadingPoint& point = vertex_.shading_point;
        Vec3 unbent = surface.smooth_normal;
        if (uses(features, feature::textures) && point.bumped)
            unbent = mapped_normal(scene_, surface,
                                   MaterialLookup(scene_.materials, scene_.geometry, surface.point),
                                   hit_);
        if (!(length(point.normal - unbent) > 1e-5f)) return;
        constexpr float kStep = 1e-3f;
        const Vec3 unbent_torque = cross(surface.smooth_normal, of_smooth_normal_);
        const Vec3 of_bent = cross(adjoint_.torque - unbent_torque, point.normal);
        const Vec3 inputs[3] = {unbent, surface.normal, -ray_.direction};
        Vec3 gradients[3] = {};
        RM_KEEP_LOOP
        for (uint32_t i = 0; i < 12; ++i) {
            const uint32_t input = i / 4;
            const Vec3 along =
                transposed_times(basis_around(inputs[input]), unit_vector(i / 2 % 2)) *
                (i % 2 == 0 ? 1.0f : -1.0f);
            const auto moved = [&](uint32_t own) {
                return inputs[own] + along * (own == input ? kStep : 0);
            };
            const Vec3 change =
                keep_reflection_outside(moved(0), moved(1), moved(2)) - point.normal;
            gradients[input] += along * (dot(of_bent, change) / (2 * kStep));
        }
        adjoint_.torque = cross(unbent, gradients[0]) + unbent_torque;
        adjoint_.plane = gradients[1];
        adjoint_.direction += -gradients[2];
    }

    // `part` is the adjoint that belongs to this light, which is `distance` away. For a triangle,
    // only `light.kind` and `light.normal` count, and `point` says where it is.
    RM_FUNCTION void add_light(const ScatteredTerm& term, Vec3 part, const Light& light,
                               float distance, const MeshPoint& point) {
        const Vec3 wi = term.wi;
        Vec3 of_wi = term.gradient_of_wi(part);
        FrameAdjoint frame{};
        if (light.kind == LightKind::sun) {
            frame.add_vector(of_wi, wi);
            return sums_.add_frame(sums_.view.light_rows[light.parameter], frame);
        }
        const float loss = dot(part, term.value);
        const float facing = dot(wi, light.normal);
        float of_facing = loss / facing;
        if (light.kind == LightKind::point) {
            const float cone = light.cone_offset - facing * light.cone_scale;
            of_facing = cone > 0 && cone < 1 ? -2 * loss * light.cone_scale / cone : 0;
        }
        of_wi += across(light.normal, wi) * of_facing;
        const Vec3 of_point = (of_wi - wi * (2 * loss)) / distance;
        adjoint_.position += -of_point;
        if (light.kind == LightKind::triangle)
            return sums_.add_point(point, light.normal, {of_point, wi * of_facing, {}});
        frame.add_point(of_point, vertex_.surface.position + wi * distance);
        frame.add_vector(across(wi, light.normal) * of_facing, light.normal);
        sums_.add_frame(sums_.view.light_rows[light.parameter], frame);
    }

    RM_FUNCTION void add_sampled_light(const ScatteredTerm& term) {
        const LightSample& sample = vertex_.light;
        if (sample.kind == LightKind::environment || !(largest(absolute(term.adjoint)) > 0)) return;
        add_light(term, term.adjoint, load_constant(scene_.lights.lights + sample.light),
                  length(sample.target - vertex_.surface.position), sample.point);
    }

    RM_FUNCTION void add_found_lights(const ScatteredTerm& term, const Path& path,
                                      const Hit& next) {
        const bool missed = next.instance == kNoInstance;
        const Vec3 share = of_radiance_ * path.throughput;
        if (!(largest(absolute(term.adjoint)) > 0)) return;
        for_each_light_along<features>(scene_, path, missed ? kFarthest : next.t,
                                       [&](const Light& light, const LightHit& seen, float weight) {
                                           add_light(term, share * seen.radiance * weight, light,
                                                     seen.t, {});
                                       });
        if (missed || !(emitter_density(scene_.lights, scene_.geometry, next) > 0)) return;
        const SurfaceInteraction lamp = surface_at(scene_.geometry, path.ray, next);
        const MaterialLookup lookup(scene_.materials, scene_.geometry, lamp.point);
        if (!faces_ray(lookup.factors(), next)) return;
        Light light{};
        light.kind = LightKind::triangle;
        light.normal = lamp.normal;
        add_light(term,
                  share * lookup.emission() * emitter_weight<features>(scene_, lamp, path, next),
                  light, next.t, lamp.point);
    }

    const GeometrySums& sums_;
    const SceneView& scene_;
    ViewPixel at_;
    uint32_t view_;
    Sampler sampler_;
    Vec3 of_radiance_;

    Ray ray_{};
    Hit hit_{};
    FirstHitEstimator vertex_;
    ScatteredTerm terms_[2] = {};  // towards the sampled light, and along the BSDF's sample
    HitAdjoint adjoint_{};
    Vec3 of_smooth_normal_{};  // The torque includes this, which is from bump_visibility.
};

}  // namespace raymill
