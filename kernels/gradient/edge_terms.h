// The parts of the colour's gradient that come from moving edges.
//
// Outlines are sampled as by Li, Aittala, Durand and Lehtinen (2018): two rays pass on either side
// of an edge that the camera sees. A shadow's edge is sampled from the light, as by Zhang, Miller,
// Yan, Gkioulekas and Zhao (2020): a ray passes a silhouette, and where it lands is connected to
// the camera. That serves lights of no size too.
#pragma once

#include "kernels/gradient/edges.h"
#include "kernels/gradient/image_point.h"

namespace raymill {

// An edge's sample has these pairs of dimensions before those of its paths.
enum class EdgeDimension : uint32_t { edge = 0x70000000, choices, light, lens };

template <KernelFeatures features>
class EdgeTerm {
  public:
    RM_FUNCTION EdgeTerm(const GeometrySums& sums, const RenderParams& params, GeometryTerm term,
                         uint32_t view, uint32_t sample)
        : sums_(sums),
          scene_(sums.scene),
          view_(view),
          first_(view_pixel(params, view * params.width * params.height)),
          sampler_(first_.params.noise_key, ~static_cast<uint32_t>(term), sample),
          camera_(through_aperture(first_.params.camera, to_unit(draw(EdgeDimension::lens)))) {}

    RM_FUNCTION void add_outline() const {
        const bool is_distant = camera_.projection == Projection::orthographic;
        const Viewpoint eye = {
            is_distant ? camera_.camera_to_world * Vec3{0, 0, -1} : camera_.position, is_distant};
        const EdgeSample edge = draw_edge<true>(sums_.view.outline_cdf, eye);
        if (!(edge.weight > 0)) return;
        const ImagePoint at(camera_, edge.position);
        const Vec4 adjoint = at.is_ahead ? adjoint_at(sums_, first_, at.pixel) : Vec4{};
        const bool has_color = largest(absolute(adjoint.xyz)) > 0;
        if (!has_color && adjoint.w == 0) return;

        // This is across the edge in the image, and as long as the edge is there.
        const Vec2 normal = {-dot(at.down, edge.span), dot(at.right, edge.span)};
        const Vec3 sweep = at.right * normal.x + at.down * normal.y;
        if (!(dot(sweep, sweep) > 0)) return;
        const Vec3 aside = normalize(sweep) * (edge.gap + 16 * kRoundoff * at.distance);
        Ray rays[2];
        Hit hits[2];
        bool is_hidden = true;
        RM_KEEP_LOOP
        for (uint32_t side = 0; side < 2; ++side) {
            const Vec3 point = edge.position + (side == 0 ? -aside : aside);
            rays[side] = is_distant ? Ray{multiply_add(eye.where, at.distance, point), -eye.where}
                                    : Ray{eye.where, normalize(point - eye.where)};
            hits[side] = first_hit_of<features>(scene_, sampler_, 0, rays[side]);
            // Next to a silhouette, a crease would count that too.
            if (edge.is_crease && !is_beside(scene_.geometry, edge, hits[side])) return;
            is_hidden = is_hidden && hits[side].instance != kNoInstance &&
                        hits[side].t < 0.999f * at.distance;
        }
        if (is_hidden) return;

        // Both paths have the same random numbers, so most of their noise cancels.
        float jump = 0;
        float weight = edge.weight;
        RM_KEEP_LOOP
        for (uint32_t side = 0; side < 2; ++side) {
            if (is_beside(scene_.geometry, edge, hits[side]))
                move_inward(scene_.geometry, edge, rays[side], hits[side]);
            const Vec4 seen = seen_along(rays[side], hits[side], has_color);
            jump += (dot(adjoint.xyz, seen.xyz) + adjoint.w * seen.w) * (side == 0 ? 1.0f : -1.0f);
            if (shares_edge(scene_.geometry, edge, hits[side])) weight = edge.weight / 2;
        }
        const Vec3 gradient = sweep * (jump * weight);
        sums_.add_point(edge.point, {}, {gradient});
        FrameAdjoint camera{};
        camera.add_point(-gradient, edge.position - first_.params.camera.position);
        sums_.add_camera(view_, camera);
    }

    RM_FUNCTION void add_shadow(bool of_surroundings) const {
        ShadowSource source = of_surroundings ? draw_direction() : draw_light();
        if (!(source.probability > 0)) return;
        const EdgeSample edge = draw_edge<false>(sums_.view.shadow_cdf, source.eye);
        if (!(edge.weight > 0)) return;
        const Light& light = source.light;
        LightSample& sample = source.sample;
        if (!source.eye.is_distant)
            sample = light.kind == LightKind::point
                         ? sample_point(light, edge.position)
                         : sample_flat(light, edge.position, source.on_light);
        if (!(largest(sample.weight) > 0)) return;

        // This is across the plane of the edge and the light, on the lit side.
        const Vec3 wi = sample.direction;
        const Vec3 plane = cross(edge.span, wi);
        const Vec3 outward = normalize(dot(plane, edge.inward) > 0 ? -plane : plane);
        const float gap = 2 * edge.gap;
        if (!(dot(outward, outward) > 0)) return;
        const Ray onward = {edge.position + outward * gap, -wi};
        const Hit landing = first_hit_of<features>(scene_, sampler_, 1, onward);
        if (landing.instance == kNoInstance) return;
        const bool light_moves = light.kind == LightKind::triangle
                                     ? sums_.wants(light.instance, light.triangle)
                                     : sums_.view.light_rows[light.parameter] != kNoRow;
        if (sums_.view.camera_rows == kNoRow && !light_moves &&
            !sums_.wants(landing.instance, landing.triangle) &&
            !sums_.wants(edge.point.instance, edge.point.triangle))
            return;

        const Vec3 receiver = multiply_add(wi, -landing.t, onward.origin);
        const ImagePoint at(camera_, receiver);
        const Vec3 adjoint = at.is_ahead ? adjoint_at(sums_, first_, at.pixel).xyz : Vec3{};
        if (!(largest(absolute(adjoint)) > 0)) return;

        // The two rays to the light start a little behind the edge.
        const Vec3 behind = multiply_add(wi, -minimum(landing.t / 2, 5000 * gap), edge.position);
        Vec3 jump = arriving(source, of_surroundings, behind + outward * gap);
        if (!of_surroundings && !(largest(jump) > 0)) return;
        const Hit seen = first_hit_of<features>(scene_, sampler_, 0, at.ray);
        if (seen.instance != landing.instance ||
            fabsf(seen.t - at.distance) > 1e-3f * at.distance || !shows_surface(scene_, seen))
            return;
        jump = jump - arriving(source, of_surroundings, behind - outward * gap);
        const SurfaceInteraction surface = surface_at(scene_.geometry, at.ray, seen);

        const float pixels_per_area = fabsf(dot(cross(at.right, at.down), surface.normal));
        const Vec3 gradient =
            outward * (dot(adjoint, jump * scattered(surface, seen, -at.ray.direction, wi)) *
                       pixels_per_area * length(plane) * edge.weight / source.probability);
        if (!(largest(absolute(gradient)) > 0)) return;

        // The ray from the light to the receiver passes the edge at this share of its length.
        const float to_light = length(sample.target - edge.position);
        const float share = source.eye.is_distant ? 1 : to_light / (to_light + landing.t);
        sums_.add_point(edge.point, {}, {-gradient});
        add_hit(sums_, view_, first_.params.camera, at.ray, surface, {gradient * share});
        if (!light_moves) return;
        FrameAdjoint frame{};
        if (light.kind == LightKind::triangle)
            return sums_.add_point(point_on(light, source.on_light), {}, {gradient * (1 - share)});
        source.eye.is_distant ? frame.add_vector(gradient * landing.t, wi)
                              : frame.add_point(gradient * (1 - share), sample.target);
        sums_.add_frame(sums_.view.light_rows[light.parameter], frame);
    }

  private:
    // A point on a light. Only a distant one has its `sample` yet.
    struct ShadowSource {
        Light light;
        float probability;
        Viewpoint eye;
        Vec2 on_light;
        LightSample sample;
    };

    RM_FUNCTION FixedPair draw(EdgeDimension dimension) const {
        return sampler_.pair(static_cast<uint32_t>(dimension));
    }

    template <bool with_creases>
    RM_FUNCTION EdgeSample draw_edge(const uint32_t* cdf, const Viewpoint& eye) const {
        EdgeSample edge = sample_edge<with_creases>(sums_, cdf, eye, draw(EdgeDimension::edge),
                                                    to_unit(draw(EdgeDimension::choices).x));
        edge.weight /= static_cast<float>(sums_.view.edge_samples);
        return edge;
    }

    RM_FUNCTION ShadowSource draw_direction() const {
        const Vec3 direction = sample_cone(2, to_unit(draw(EdgeDimension::light)));
        return {{}, 1 / (4 * kPi), {direction, true}, {}, {direction, splat(1), 0, {}, true}};
    }

    // The light is chosen before the receiver is known, so the tree's lights are all equally
    // likely.
    RM_FUNCTION ShadowSource draw_light() const {
        const Lights& lights = scene_.lights;
        FixedPair u = draw(EdgeDimension::light);
        const DiscreteSample chosen = sample_discrete(lights.cdf, lights.count, u.x);
        u.x = chosen.remainder;
        ShadowSource source{load_constant(lights.lights + chosen.index), chosen.probability};
        Light& light = source.light;
        if (light.kind == LightKind::tree) {
            const uint64_t count = sums_.view.light_count - lights.count;
            light = load_constant(lights.lights + lights.count +
                                  (draw(EdgeDimension::choices).y * count >> 32));
            source.probability /= static_cast<float>(count);
        }
        if (light.kind == LightKind::portal) return {};
        if (light.kind == LightKind::environment) {
            const EnvironmentLight sky = sample_environment(lights.environment, u);
            source.sample = {sky.direction, sky.radiance, 0, {}, true};
            source.probability *= sky.pdf;
        }
        if (light.kind == LightKind::sun) source.sample = sample_sun(light, to_unit(u));
        const bool is_triangle = light.kind == LightKind::triangle;
        source.on_light = is_triangle ? sample_triangle(to_unit(u)) : to_unit(u);
        if (uses(features, feature::textured_emitters) && light.textured)
            light.emission =
                textured_emission(scene_.materials, scene_.geometry, light, source.on_light);
        const Vec3 point =
            light.position + light.ab * source.on_light.x + light.ac * source.on_light.y;
        source.eye = {source.sample.distant ? source.sample.direction : point,
                      source.sample.distant};
        return source;
    }

    RM_FUNCTION Vec4 seen_along(const Ray& ray, Hit hit, bool has_color) const {
        if (!shows_surface(scene_, hit)) hit.instance = kNoInstance;
        if (!has_color)
            return {{},
                    hit.instance != kNoInstance || scene_.lights.environment.visible ? 1.0f : 0.0f};
        Vec4 seen = radiance_from<features>(scene_, first_.params.bounces, sampler_, 0,
                                            {ray, 0, splat(1), kOpenAir, empty_history()}, hit);
        if (largest(seen.xyz) > first_.params.clamp)
            seen.xyz = seen.xyz * (first_.params.clamp / largest(seen.xyz));
        return seen;
    }

    // Returns the source's light at a point.
    RM_FUNCTION Vec3 arriving(const ShadowSource& source, bool of_surroundings, Vec3 point) const {
        const uint32_t bounces = first_.params.bounces;
        if (!of_surroundings) {
            ShadowRay shadow = shadow_ray_to(source.sample, point, splat(1));
            shadow.mis_weight = 1;
            return source.sample.weight *
                   share_arriving<features>(scene_, bounces, sampler_, shadow);
        }
        const Ray ray = {point, source.sample.direction};
        const Hit hit = first_hit_of<features>(scene_, sampler_, 1, ray);
        const Environment& sky = scene_.lights.environment;
        if (hit.instance == kNoInstance) return sky.width == 0 ? sky.color : Vec3{};
        // With so low a density, MIS gives no weight to the lights that are sampled.
        return radiance_from<features>(scene_, bounces, sampler_, 1,
                                       {ray, 1e-12f, splat(1), kOpenAir, empty_history()}, hit)
            .xyz;
    }

    // Returns the BSDF, without the cosine of the triangle.
    RM_FUNCTION Vec3 scattered(const SurfaceInteraction& surface, const Hit& hit, Vec3 wo,
                               Vec3 wi) const {
        const ShadingPoint point =
            shading_point_at<features>(scene_, surface, wo, hit.front != 0, true);
        const float cosine = dot(surface.normal, wi);
        if (point.absorbs || (cosine < 0) != (dot(point.normal, wi) < 0)) return {};
        const Mat3 to_local = basis_around(point.normal);
        const Vec3 value =
            make_bsdf<features>(point, reflectance_of(point.material), scene_.materials, to_local,
                                to_local * wo, hit.front != 0, LobeSampling::by_albedo)
                .evaluate(to_local * wi)
                .value;
        const float open = point.bumped && cosine > 0
                               ? bump_visibility(point.normal, surface.smooth_normal, wi)
                               : 1;
        // A grazing ray leaves a smooth mesh from above its triangle; see offset_ray_origin.
        return value *
               (open / maximum(fabsf(cosine), surface.flat && !point.bumped ? 1e-6f : 0.1f));
    }

    const GeometrySums& sums_;
    const SceneView& scene_;
    uint32_t view_;
    ViewPixel first_;
    Sampler sampler_;
    Camera camera_;
};

template <KernelFeatures features, GeometryTerm term>
RM_FUNCTION void add_geometry_sample(const GeometrySums& sums, const RenderParams& params,
                                     uint64_t index) {
    const uint32_t run = term == GeometryTerm::smooth ? params.samples : sums.view.edge_samples;
    const auto owner = static_cast<uint32_t>(index / run);
    const auto sample = static_cast<uint32_t>(index % run);
    if constexpr (term == GeometryTerm::smooth) {
        SmoothTerm<features>(sums, params, owner, sample).run();
    } else if constexpr (term == GeometryTerm::labels) {
        differentiate_labels(sums, params, static_cast<uint32_t>(index));
    } else if constexpr (term == GeometryTerm::outlines) {
        EdgeTerm<features>(sums, params, term, owner, sample).add_outline();
    } else {
        EdgeTerm<features>(sums, params, term, owner, sample)
            .add_shadow(term == GeometryTerm::surroundings);
    }
}

// Calls `use.operator()<features, term>()` with the kernel for a scene and a term.
template <class Use>
void with_geometry_kernel(const SceneView& scene, GeometryTerm term, const Use& use) {
    if (term == GeometryTerm::labels) return use.template operator()<0, GeometryTerm::labels>();
    with_variant<feature::gloss | feature::intersectable_lights, feature::all>(
        scene.features, [&]<KernelFeatures features>() {
            if (term == GeometryTerm::smooth)
                use.template operator()<features, GeometryTerm::smooth>();
            if (term == GeometryTerm::outlines)
                use.template operator()<features, GeometryTerm::outlines>();
            if (term == GeometryTerm::shadows)
                use.template operator()<features, GeometryTerm::shadows>();
            if (term == GeometryTerm::surroundings)
                use.template operator()<features, GeometryTerm::surroundings>();
        });
}

}  // namespace raymill
