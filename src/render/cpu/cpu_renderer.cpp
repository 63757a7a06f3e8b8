#include <deque>

#include "base/parallel.h"
#include "base/profile_range.h"
#include "kernels/film/film.h"
#include "kernels/integrator/labels.h"
#include "kernels/integrator/megakernel.h"
#include "render/cpu/cpu_arrays.h"
#include "render/cpu/cpu_replay.h"
#include "render/render_buffers.h"
#include "render/renderer.h"

namespace raymill {
namespace {

constexpr uint32_t kPathsPerTask = 8192;

// Returns the number of rays.
template <bool rich, Levels levels>
std::uint64_t sample_pixel(const SceneView& view, const ViewPixel& at,
                           const RenderBuffers& render_buffers, const std::atomic<bool>& stop) {
    const auto& [params, pixel, in_buffers] = at;
    std::uint64_t rays = 0;
    PixelSum total{};
    FeatureSum features{};
    for (uint32_t sample = 0; sample < params.samples; ++sample) {
        if (stop.load(std::memory_order_relaxed)) return rays;
        add_sample(total,
                   trace_path<rich, levels>(view, params, pixel, sample, rays,
                                            render_buffers.has_features ? &features : nullptr),
                   params.clamp);
    }
    write_pass<PassType::color>(render_buffers.buffers, in_buffers,
                                resolve(total, params, view.lights.environment, pixel));
    if (render_buffers.has_features)
        write_features(render_buffers.buffers, in_buffers, features, params.samples);
    return rays;
}

template <Levels levels>
auto pixel_sampler(bool rich) {
    return rich ? sample_pixel<true, levels> : sample_pixel<false, levels>;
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
        for (ViewGroup& group : group_views(batch, scene->geometry->origin)) {
            if (!group.views.empty()) group.params.views = group.views.data();
            if (!render_buffers.has_color) group.params.bounces = 0;
            trace(scene->view(), group.params, render_buffers, stop);
        }
        return !stop;
    }

    bool differentiate(const SharedSnapshot& scene, const BatchRequest& batch,
                       const GradientRequest& request, const std::atomic<bool>& stop) override {
        return replay_on_cpu(*scene, batch, request, stop);
    }

    bool submit(const SharedSnapshot& scene, const RenderRequest& request,
                const std::atomic<bool>& stop) override {
        std::vector<PassImage> images =
            make_images(request.settings.width, request.settings.height, request.passes);
        if (!render_into(scene, {request.settings, {{request.camera, request.noise_key}}},
                         request.passes, addresses_of(images), stop))
            return false;
        finished_.push_back(std::move(images));
        return true;
    }

    std::vector<PassImage> wait() override {
        std::vector<PassImage> images = std::move(finished_.at(0));
        finished_.pop_front();
        return images;
    }

    void discard() override { finished_.clear(); }

    std::uint64_t rays_traced() override { return rays_; }

  private:
    void trace(const SceneView& view, const RenderParams& params,
               const RenderBuffers& render_buffers, const std::atomic<bool>& stop) {
        const bool sampled = render_buffers.has_color || render_buffers.has_features;
        const uint32_t pixels = params.pixel_count();
        const uint32_t per_task = std::max(1u, kPathsPerTask / (sampled ? params.samples : 1));
        const auto sample = levels_of(view.geometry) == Levels::one
                                ? pixel_sampler<Levels::one>(view.is_rich)
                                : pixel_sampler<Levels::two>(view.is_rich);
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
    std::deque<std::vector<PassImage>> finished_;
    std::atomic<std::uint64_t> rays_ = 0;
};

}  // namespace

std::unique_ptr<Renderer> open_cpu_renderer() { return std::make_unique<CpuRenderer>(); }

}  // namespace raymill
