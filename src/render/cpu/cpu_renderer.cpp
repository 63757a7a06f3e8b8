#include <deque>

#include "base/parallel.h"
#include "base/profile_range.h"
#include "kernels/film/film.h"
#include "kernels/integrator/labels.h"
#include "kernels/integrator/megakernel.h"
#include "render/render_buffers.h"
#include "render/renderer.h"

namespace raymill {
namespace {

constexpr uint32_t kPathsPerTask = 8192;

// Returns the number of rays.
template <bool rich, Levels levels>
std::uint64_t sample_pixel(const SceneView& view, const RenderParams& params, uint32_t pixel,
                           const RenderBuffers& render_buffers, const std::atomic<bool>& stop) {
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
    write_pass<PassType::color>(render_buffers.buffers, pixel,
                                resolve(total, params, view.lights.environment, pixel));
    if (render_buffers.has_features)
        write_features(render_buffers.buffers, pixel, features, params.samples);
    return rays;
}

template <Levels levels>
auto pixel_sampler(bool rich) {
    return rich ? sample_pixel<true, levels> : sample_pixel<false, levels>;
}

class CpuRenderer : public Renderer {
  public:
    DeviceIdentity identity() const override { return {"cpu", "CPU"}; }

    bool render_into(const SharedSnapshot& scene, const RenderRequest& request,
                     const RenderTarget& target, const std::atomic<bool>& stop) override {
        const ProfileRange range("render");
        const SceneView view = scene->view();
        const RenderParams params = make_params(request, scene->geometry->origin);
        const RenderBuffers render_buffers(params.display, request.passes, target.buffers);
        const bool sampled = render_buffers.has_color || render_buffers.has_features;
        RenderParams paths = params;
        if (!render_buffers.has_color) paths.bounces = 0;
        const uint32_t pixels = params.width * params.height;
        const uint32_t per_task = std::max(1u, kPathsPerTask / (sampled ? params.samples : 1));
        const auto sample = levels_of(view.geometry) == Levels::one
                                ? pixel_sampler<Levels::one>(view.is_rich)
                                : pixel_sampler<Levels::two>(view.is_rich);
        parallel_for((pixels + per_task - 1) / per_task, [&](std::size_t task) {
            const auto first = static_cast<uint32_t>(task) * per_task;
            std::uint64_t rays = 0;
            for (uint32_t pixel = first; pixel < std::min(first + per_task, pixels) && !stop;
                 ++pixel) {
                if (sampled) rays += sample(view, paths, pixel, render_buffers, stop);
                if (!render_buffers.has_labels) continue;
                write_labels(render_buffers.buffers, pixel, trace_labels(view, params, pixel));
                ++rays;
            }
            rays_ += rays;
        });
        return !stop;
    }

    bool submit(const SharedSnapshot& scene, const RenderRequest& request,
                const std::atomic<bool>& stop) override {
        std::vector<PassImage> images =
            make_images(request.settings.width, request.settings.height, request.passes);
        if (!render_into(scene, request, {addresses_of(images)}, stop)) return false;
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
    std::deque<std::vector<PassImage>> finished_;
    std::atomic<std::uint64_t> rays_ = 0;
};

}  // namespace

std::unique_ptr<Renderer> open_cpu_renderer() { return std::make_unique<CpuRenderer>(); }

}  // namespace raymill
