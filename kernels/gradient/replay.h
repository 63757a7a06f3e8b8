// Path replay backpropagation (Vicini, Speierer and Jakob 2021). A first pass traces each path for
// its radiance. A second follows the same path with the same random numbers, and differentiates the
// emission, the direct light and the BSDF's value at each vertex. Directions, densities, MIS
// weights and Russian roulette are detached.
//
// Unlike the paper's, the first pass keeps the hits of a path's first few vertices on a tape of
// fixed size, so that the replay traces only the rays beyond those.
#pragma once

#include "kernels/gradient/adjoints.h"
#include "kernels/gradient/light_adjoint.h"
#include "kernels/gradient/pane_adjoint.h"
#include "kernels/integrator/megakernel.h"

namespace raymill {

constexpr uint32_t kTapedVertices = 8;

// Calls `use` like with_variant. Even a Lambertian material has the gradients of its gloss.
template <class Use>
auto with_gradient_variant(const SceneView& scene, const Use& use) {
    constexpr KernelFeatures kTextured =
        feature::gloss | feature::textures | feature::textured_emitters | feature::cutouts;
    return with_variant<feature::gloss, kTextured, feature::all_but_interiors, feature::all>(
        scene.features, use);
}

// The first pass leaves a Vec4 for each path: its radiance, and the sum of its marks. They say
// which taped vertices are hits, and which have an unoccluded light. The number 1 is no mark,
// because the camera's kernel writes it as the coverage of the sky.
RM_FUNCTION uint32_t hit_mark(uint32_t bounce) {
    return bounce < kTapedVertices ? 2u << bounce : 0;
}
RM_FUNCTION uint32_t light_mark(uint32_t bounce) { return hit_mark(bounce) << kTapedVertices; }

// Everything that the two passes need besides the scene, as pointers into one device's memory.
struct ReplayView {
    Adjoints adjoints;
    const MaterialParameters* materials;
    EnvironmentParameters environment;
    const ParameterSums* parameters;

    Hit* tape;  // [vertex][slot]
    uint32_t tape_stride;
    uint32_t* brightest;  // the bits of a float; see GradientEstimator::brightest

    // Only the second pass needs these.
    AdjointBounds bounds;  // of one sample
    HotCells* hot_cells;

    RM_FUNCTION TermBounds term_bounds() const {
        return {bounds.color,
                maximum(bounds.feature, bounds.color * reinterpret_bits<float>(*brightest))};
    }

    RM_FUNCTION Hit& taped(uint32_t bounce, uint32_t slot) const {
        return tape[bounce * tape_stride + slot];
    }
};

// This is the first pass on the CPU. It raises `brightest`.
template <KernelFeatures features, Levels levels = Levels::two>
RM_FUNCTION Vec4 record_path(const SceneView& scene, const ReplayView& replay, const ViewPixel& at,
                             uint32_t sample, uint32_t slot, float& brightest) {
    const Sampler sampler(at.params.noise_key, at.pixel, sample);
    Path path = start_path(at.params, sampler, at.pixel);
    Vec4 total{};
    for (uint32_t bounce = 0;; ++bounce) {
        const Hit hit = next_hit<features, levels>(scene, sampler, bounce, path);
        if (hit.instance != kNoInstance && bounce < kTapedVertices) {
            replay.taped(bounce, slot) = hit;
            total.w += static_cast<float>(hit_mark(bounce));
        }
        const Vec3 before = path.throughput;
        GradientEstimator vertex(replay.materials);
        const Shading shading =
            shade<features>(scene, at.params, sampler, bounce, hit, path, vertex);
        if (bounce > 0 || hit.instance != kNoInstance)
            brightest = maximum(vertex.brightest(shading, before), brightest);
        total.xyz += shading.emitted;
        const Visibility light =
            shading.has_shadow ? visibility_of<features, levels>(scene, sampler, bounce,
                                                                 at.params.bounces, shading.shadow)
                               : Visibility{};
        if (light.is_lit)
            total = total + Vec4{shading.shadow.radiance * light.factor,
                                 static_cast<float>(light_mark(bounce))};
        if (!shading.continues) return total;
    }
}

// A path between two vertices of its replay.
struct ReplayedPath {
    Path path;
    Vec3 adjoint;  // of the path's radiance
    Vec3 seen;     // the part of that radiance which the replay has come past
};

// Follows one path again. `beyond_tape` may be false only for vertices that are on the tape.
template <KernelFeatures features, bool beyond_tape>
class PathReplay {
  public:
    // `recorded` is what the first pass left for the path.
    RM_FUNCTION PathReplay(const SceneView& scene, const ReplayView& replay,
                           const GradientSums& sums, const ViewPixel& at, uint32_t sample,
                           uint32_t slot, Vec4 recorded)
        : scene_(scene),
          replay_(replay),
          sums_(sums),
          at_(at),
          sampler_(at.params.noise_key, at.pixel, sample),
          slot_(slot),
          marks_(static_cast<uint32_t>(recorded.w)),
          radiance_(recorded.xyz) {}

    // Returns false if the path has no gradient.
    RM_FUNCTION bool start(ReplayedPath& state) const {
        const Vec3 adjoint = radiance_adjoint(replay_.adjoints, at_, radiance_);
        if (!(largest(absolute(adjoint)) > 0 || replay_.adjoints.has_features())) return false;
        state = {start_path(at_.params, sampler_, at_.pixel), adjoint, {}};
        return state.path.throughput.x != 0 && sum(radiance_) < kFarthest;
    }

    // Replays from this vertex on. With `beyond_tape` it goes to the path's end. Otherwise it stops
    // before the next hit, and returns true if there is one.
    RM_FUNCTION bool advance(uint32_t bounce, ReplayedPath& state) const {
        RM_KEEP_LOOP
        while (visit(bounce++, state)) {
            if (!beyond_tape && (marks_ & hit_mark(bounce)) != 0) return true;
        }
        return false;
    }

    RM_FUNCTION void run() const {
        static_assert(beyond_tape);
        if (ReplayedPath state{}; start(state)) advance(0, state);
    }

  private:
    RM_FUNCTION Hit hit_of(uint32_t bounce, const Path& path) const {
        if (beyond_tape && bounce >= kTapedVertices)
            return next_hit<features>(scene_, sampler_, bounce, path);
        if ((marks_ & hit_mark(bounce)) == 0) return {0, kNoInstance, 0, 0};
        return load_constant(&replay_.taped(bounce, slot_));
    }

    RM_FUNCTION bool is_lit(uint32_t bounce, const Shading& shading) const {
        if (!shading.has_shadow) return false;
        if (beyond_tape && bounce >= kTapedVertices)
            return visibility_of<features>(scene_, sampler_, bounce, at_.params.bounces,
                                           shading.shadow)
                .is_lit;
        return (marks_ & light_mark(bounce)) != 0;
    }

    // Returns the factor of the panes on a shadow ray, and differentiates it.
    RM_FUNCTION Vec3 pass_panes(uint32_t bounce, const ShadowRay& shadow, Vec3 adjoint) const {
        if constexpr (uses(features, feature::panes)) {
            if (!uses(scene_.features, feature::panes)) return splat(1);
            const auto stops =
                any_hit_in_path<features>(scene_, sampler_, ray_number(bounce, true));
            const uint32_t bounces_left = at_.params.bounces - bounce;
            differentiate_panes(scene_, replay_.materials, sums_, shadow, stops, bounces_left,
                                adjoint * shadow.radiance);
            return through_panes(scene_, shadow, stops, bounces_left);
        }
        return splat(1);
    }

    // Returns the light that the rest of the path brings. A difference that is only rounding is 0.
    RM_FUNCTION Vec3 remaining(Vec3 seen) const {
        const auto rest = [](float total, float part) {
            return total - part > 8 * kRoundoff * total ? total - part : 0;
        };
        return {rest(radiance_.x, seen.x), rest(radiance_.y, seen.y), rest(radiance_.z, seen.z)};
    }

    // Returns false once the path has ended.
    RM_FUNCTION bool visit(uint32_t bounce, ReplayedPath& state) const {
        Path& path = state.path;
        Vec3& adjoint = state.adjoint;
        Vec3& seen = state.seen;
        const Hit hit = hit_of(bounce, path);
        const bool missed = hit.instance == kNoInstance;
        const LightAdjoint<features> lights{scene_, replay_.materials, replay_.environment, sums_,
                                            replay_.hot_cells};
        lights.add_along_ray(path, missed ? kFarthest : hit.t, bounce == 0, adjoint);
        if (missed) return false;

        const Path arriving = path;
        GradientEstimator vertex(replay_.materials);
        const Shading shading =
            shade<features>(scene_, at_.params, sampler_, bounce, hit, path, vertex);
        const ShadingPoint& point = vertex.shading_point;
        if (point.catches) return false;

        ScatteringAdjoint scattering{};
        seen += shading.emitted;
        const bool passes = uses(features, feature::nested_solids) && point.is_absent;
        if (passes) vertex.next.weight = splat(1);
        if (is_lit(bounce, shading)) {
            const Vec3 tint = pass_panes(bounce, shading.shadow, adjoint);
            seen += shading.shadow.radiance * tint;
            vertex.light_weight = vertex.light_weight * tint;
            const LightSample& light = vertex.light;
            const bool is_bumped = point.bumped && dot(light.direction, point.normal) >= 0;
            const float open =
                is_bumped
                    ? bump_visibility(point.normal, vertex.surface.smooth_normal, light.direction)
                    : 1;
            lights.add_sample(light, adjoint * vertex.light_weight * vertex.light_bsdf * open);
            scattering.light = adjoint * vertex.light_weight * light.weight;
        }
        if (shading.continues && !passes)
            scattering.weight = adjoint * quotient(remaining(seen), vertex.raised_weight());
        if (replay_.materials[vertex.surface.material].any)
            differentiate_material(vertex, arriving, hit, bounce, adjoint, scattering);

        // From here on, the path's throughput is too high by what raising the weight added.
        adjoint = adjoint * quotient(vertex.next.weight, vertex.raised_weight());
        return shading.continues && largest(absolute(adjoint)) > 0;
    }

    RM_FUNCTION void differentiate_material(const GradientEstimator& vertex, const Path& arriving,
                                            const Hit& hit, uint32_t bounce, Vec3 adjoint,
                                            const ScatteringAdjoint& scattering) const {
        const MaterialParameters& own = replay_.materials[vertex.surface.material];
        const ShadingPoint& point = vertex.shading_point;
        const Vec3 wo = -arriving.ray.direction;
        MaterialGradient gradient{};
        if ((own.emission.any() || point.absorbs) && faces_ray(point.material, hit)) {
            const Vec3 emitted = adjoint * vertex.throughput *
                                 emitter_weight<features>(scene_, vertex.surface, arriving, hit);
            gradient.base_color = point.absorbs ? emitted : Vec3{};
            gradient.emission = point.absorbs ? Vec3{} : emitted;
        }
        if (bounce == 0 && replay_.adjoints.has_features()) {
            // The shading point of an unlit surface does not have its material.
            const Material material =
                point.absorbs
                    ? MaterialLookup(scene_.materials, scene_.geometry, vertex.surface.point).base()
                    : point.material;
            differentiate_features(material, feature_adjoints(replay_.adjoints, at_), gradient);
        }
        if (largest(absolute(scattering.light) + absolute(scattering.weight)) > 0) {
            const Mat3 world_to_local = basis_around(point.normal);
            RM_KEEP_LOOP
            for (uint32_t left = wanted_directions(own, sums_, point.bumped); left != 0;
                 left &= left - 1) {
                const auto direction = static_cast<Direction>(count_bits(~left & (left - 1)));
                add_along(direction,
                          differentiate_scattering<features>(scene_, vertex, world_to_local, wo,
                                                             hit.front != 0, scattering, direction),
                          world_to_local, gradient);
            }
        }
        MaterialAdjoint<features>(scene_, own, sums_, vertex.surface.point)
            .add(gradient, vertex.surface, wo, hit.front != 0);
    }

    const SceneView& scene_;
    const ReplayView& replay_;
    const GradientSums& sums_;
    const ViewPixel& at_;
    Sampler sampler_;
    uint32_t slot_;
    uint32_t marks_;
    Vec3 radiance_;
};

}  // namespace raymill
