#include <deque>

#include "base/parallel.h"
#include "base/profile_range.h"
#include "bvh/beam.h"
#include "kernels/film/film.h"
#include "kernels/integrator/amodal.h"
#include "kernels/integrator/light_passes.h"
#include "render/amodal_tiles.h"
#include "render/cpu/cpu_arrays.h"
#include "render/cpu/cpu_geometry_gradients.h"
#include "render/cpu/cpu_replay.h"
#include "render/frame_motion.h"
#include "render/render_buffers.h"
#include "render/renderer.h"

namespace raymill {
namespace {

constexpr uint32_t kPathsPerTask = 8192;

// The camera rays of so many samples of a pixel are traced as one beam.
constexpr uint32_t kFewestBeamRays = 16;
constexpr uint32_t kMostBeamRays = 128;

// Returns the number of rays.
template <KernelFeatures kernel_features, Levels levels, bool splits = false>
std::uint64_t sample_pixel(const SceneView& view, const ViewPixel& at,
                           const RenderBuffers& render_buffers, const std::atomic<bool>& stop) {
    const auto& [params, pixel, in_buffers] = at;
    std::uint64_t rays = 0;
    std::conditional_t<splits, LightPassSum, PixelSum> total{};
    FeatureSum features{};
    thread_local Beam beam;
    std::array<Path, kMostBeamRays> paths;
    std::array<Ray, kMostBeamRays> camera_rays;
    for (uint32_t first = 0; first < params.samples; first += kMostBeamRays) {
        const uint32_t count = std::min(params.samples - first, kMostBeamRays);
        for (uint32_t i = 0; i < count; ++i) {
            paths[i] = start_path<true>(params, {params.noise_key, pixel, first + i}, pixel);
            camera_rays[i] = paths[i].ray;
        }
        const bool is_beam = !kMoves<kernel_features> && params.camera_segments == 0 &&
                             count >= kFewestBeamRays &&
                             beam.gather(view.geometry, {camera_rays.data(), count});
        for (uint32_t i = 0; i < count; ++i) {
            if (stop.load(std::memory_order_relaxed)) return rays;
            const Sampler sampler(params.noise_key, pixel, first + i);
            const Hit hit = is_beam ? beam.trace(view.geometry, paths[i].ray,
                                                 any_hit_in_path<kernel_features>(
                                                     view, sampler, ray_number(0, false)))
                                    : next_hit<kernel_features, levels>(view, sampler, 0, paths[i]);
            FeatureSum* const feature_sum = render_buffers.has_features ? &features : nullptr;
            if constexpr (splits) {
                add_features_of<kMoves<kernel_features>>(view, sampler, paths[i], hit, feature_sum);
                FirstScattering scattering;
                const Vec4 rest = follow_split_path<kernel_features>(
                    view, params, sampler, paths[i], hit, rays, scattering);
                total.add(scattering, rest, params.clamp);
            } else {
                add_sample(total,
                           follow_path<kernel_features, levels>(view, params, sampler, paths[i],
                                                                hit, rays, feature_sum),
                           params.clamp);
            }
        }
    }
    if constexpr (splits) {
        total.write(render_buffers.buffers, at, view);
    } else {
        write_color(render_buffers.buffers, at, total, view.lights.environment, view.backdrop);
    }
    if (render_buffers.has_features)
        write_features(render_buffers.buffers, in_buffers, features, params.samples);
    return rays;
}

template <Levels levels>
auto pixel_sampler(KernelFeatures needed, bool has_light_passes) {
    constexpr KernelFeatures kMoving = feature::all | feature::motion;
    if (uses(needed, feature::motion))
        return has_light_passes ? sample_pixel<kMoving, Levels::two, true>
                                : sample_pixel<kMoving, Levels::two>;
    if (has_light_passes) return sample_pixel<feature::all, Levels::two, true>;
    return with_variant<0, feature::gloss, feature::all_but_interiors, feature::all>(
        needed, []<KernelFeatures features>() { return sample_pixel<features, levels>; });
}

void trace_amodal(const SceneView& scene, const RenderParams& params, AmodalMasks& masks,
                  const std::atomic<bool>& stop) {
    constexpr uint32_t kWordsPerTask = kPathsPerTask / kRowsPerWord;
    masks.words.resize(masks.word_count());
    const AmodalView view{masks.tiles.data(), static_cast<uint32_t>(masks.tiles.size()),
                          masks.word_count(), masks.words.data()};
    parallel_for((view.word_count + kWordsPerTask - 1) / kWordsPerTask, [&](std::size_t task) {
        const auto first = static_cast<uint32_t>(task) * kWordsPerTask;
        for (uint32_t word = first;
             word < std::min(first + kWordsPerTask, view.word_count) && !stop; ++word)
            trace_amodal_word(scene, params, view, word);
    });
}

void trace_flow_pass(const Renderer::SharedSnapshot& scene, const ViewGroup& group, PassType pass,
                     const PassBuffers& buffers, const std::atomic<bool>& stop) {
    const FlowTables tables(scene, group.first->camera, group.first->motion.get(), pass);
    const OtherStep other{tables.other->view(), tables.camera, tables.changes.data(),
                          tables.counterparts.data()};
    const SceneView view = scene->view();
    const uint32_t width = group.params.width;
    parallel_for(group.params.height, [&](std::size_t row) {
        for (uint32_t x = 0; x < width && !stop; ++x) {
            const ViewPixel at = view_pixel(group.params, static_cast<uint32_t>(row) * width + x);
            write_flow(buffers, at.in_buffers, pass, trace_flow(view, at.params, other, at.pixel));
        }
    });
}

class CpuRenderer : public Renderer {
  public:
    DeviceIdentity identity() const override { return {"cpu", "CPU"}; }

    DeviceArrays& arrays() override { return arrays_; }

    bool render_into(const SharedSnapshot& scene, const BatchRequest& batch,
                     std::span<const PassFormat> passes, std::span<void* const> buffers,
                     const std::atomic<bool>& stop) override {
        const ProfileRange range("render");
        const RenderBuffers render_buffers(to_display_transform(batch.settings), passes, buffers);
        for (ViewGroup& group :
             group_views(batch, scene->geometry->origin, !render_buffers.flows.empty())) {
            group.params.camera_keys = group.camera_keys.data();
            if (!group.views.empty()) group.params.views = group.views.data();
            if (!render_buffers.has_color) group.params.bounces = 0;
            trace(scene->view(), group.params, render_buffers, stop);
            for (const PassType pass : render_buffers.flows)
                trace_flow_pass(scene, group, pass, render_buffers.buffers, stop);
        }
        return !stop;
    }

    bool differentiate(const SharedSnapshot& scene, const BatchRequest& batch,
                       const GradientRequest& request, const std::atomic<bool>& stop) override {
        return replay_on_cpu(*scene, batch, request, stop);
    }

    std::optional<GeometryGradients> differentiate_geometry(
        const SharedSnapshot& scene, const BatchRequest& batch, const GeometryRequest& request,
        const std::atomic<bool>& stop) override {
        return sum_geometry_gradients(*scene, scene->view(), batch, request,
                                      cpu_geometry_kernels(arrays_, stop), stop);
    }

    bool submit(const SharedSnapshot& scene, const RenderRequest& request,
                const std::atomic<bool>& stop) override {
        RenderResult result{
            make_images(request.settings.width, request.settings.height, request.passes)};
        const BatchRequest batch{request.settings,
                                 {{request.camera, request.noise_key, 0, request.motion}}};
        if (request.has_tracks) {
            const SceneView view = scene->view();
            const RenderParams params = group_views(batch, scene->geometry->origin)[0].params;
            result.tracks = track_points_of(*request.motion, scene->geometry->origin);
            for (Vec4& track : result.tracks) track = trace_track(view, params, track);
        }
        if (request.has_amodal_masks) {
            result.amodal = plan_amodal_tiles(*scene->geometry, request);
            trace_amodal(scene->view(), group_views(batch, scene->geometry->origin)[0].params,
                         result.amodal, stop);
        }
        if (!render_into(scene, batch, request.passes, addresses_of(result.images), stop))
            return false;
        finished_.push_back(std::move(result));
        return true;
    }

    RenderResult wait() override {
        RenderResult result = std::move(finished_.at(0));
        finished_.pop_front();
        return result;
    }

    void discard() override { finished_.clear(); }

    std::uint64_t rays_traced() override { return rays_; }

  private:
    void trace(const SceneView& view, const RenderParams& params,
               const RenderBuffers& render_buffers, const std::atomic<bool>& stop) {
        const bool sampled = render_buffers.has_color || render_buffers.has_features;
        const uint32_t pixels = params.pixel_count();
        const uint32_t per_task = std::max(1u, kPathsPerTask / (sampled ? params.samples : 1));
        const auto sample =
            levels_of(view.geometry) == Levels::one
                ? pixel_sampler<Levels::one>(view.features, render_buffers.has_light_passes)
                : pixel_sampler<Levels::two>(view.features, render_buffers.has_light_passes);
        parallel_for((pixels + per_task - 1) / per_task, [&](std::size_t task) {
            const auto first = static_cast<uint32_t>(task) * per_task;
            std::uint64_t rays = 0;
            for (uint32_t pixel = first; pixel < std::min(first + per_task, pixels) && !stop;
                 ++pixel) {
                const ViewPixel at = view_pixel(params, pixel);
                if (sampled) rays += sample(view, at, render_buffers, stop);
                if (!render_buffers.has_labels) continue;
                write_labels(render_buffers.buffers, at.in_buffers,
                             trace_labels(view, at.params, at.pixel));
                ++rays;
            }
            rays_ += rays;
        });
    }

    CpuArrays arrays_;
    std::deque<RenderResult> finished_;
    std::atomic<std::uint64_t> rays_ = 0;
};

}  // namespace

std::unique_ptr<Renderer> open_cpu_renderer() { return std::make_unique<CpuRenderer>(); }

}  // namespace raymill
