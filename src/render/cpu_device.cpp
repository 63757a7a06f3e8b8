#include <deque>

#include "base/parallel.h"
#include "kernels/film.h"
#include "kernels/labels.h"
#include "kernels/walk.h"
#include "render/device.h"
#include "render/easel.h"

namespace raymill {
namespace {

constexpr uint32_t kPathsPerTask = 8192;

// Returns the number of rays.
template <bool rich, Levels levels>
std::uint64_t sample_pixel(const SceneView& view, const Shot& shot, uint32_t pixel,
                           const Easel& easel, const std::atomic<bool>& stop) {
    std::uint64_t rays = 0;
    PixelSum total{};
    FeatureSum features{};
    for (uint32_t sample = 0; sample < shot.samples; ++sample) {
        if (stop.load(std::memory_order_relaxed)) return rays;
        add_sample(total,
                   trace_path<rich, levels>(view, shot, pixel, sample, rays,
                                            easel.has_features ? &features : nullptr),
                   shot.clamp);
    }
    paint<Quantity::color>(easel.canvases, pixel,
                           resolve(total, shot, view.lights.environment, pixel));
    if (easel.has_features) paint_features(easel.canvases, pixel, features, shot.samples);
    return rays;
}

template <Levels levels>
auto pixel_sampler(bool rich) {
    return rich ? sample_pixel<true, levels> : sample_pixel<false, levels>;
}

class CpuDevice : public Device {
  public:
    DeviceIdentity identity() const override { return {"cpu", "CPU"}; }

    void load(std::shared_ptr<const FlatScene> scene) override { scene_ = std::move(scene); }

    bool begin(const Shot& shot, std::span<const CanvasKind> kinds,
               const std::atomic<bool>& stop) override {
        const SceneView view = host_view(*scene_);
        Easel easel(shot, kinds);
        const bool sampled = easel.has_color || easel.has_features;
        Shot paths = shot;
        if (!easel.has_color) paths.bounces = 0;
        const uint32_t pixels = shot.width * shot.height;
        const uint32_t per_task = std::max(1u, kPathsPerTask / (sampled ? shot.samples : 1));
        const auto sample = levels_of(view.geometry) == Levels::one
                                ? pixel_sampler<Levels::one>(view.is_rich)
                                : pixel_sampler<Levels::two>(view.is_rich);
        parallel_for((pixels + per_task - 1) / per_task, [&](std::size_t task) {
            const auto first = static_cast<uint32_t>(task) * per_task;
            std::uint64_t rays = 0;
            for (uint32_t pixel = first; pixel < std::min(first + per_task, pixels) && !stop;
                 ++pixel) {
                if (sampled) rays += sample(view, paths, pixel, easel, stop);
                if (!easel.has_labels) continue;
                paint_labels(easel.canvases, pixel, trace_labels(view, shot, pixel));
                ++rays;
            }
            rays_ += rays;
        });
        if (stop) return false;
        finished_.push_back(std::move(easel.planes));
        return true;
    }

    std::vector<Plane> collect() override {
        std::vector<Plane> planes = std::move(finished_.at(0));
        finished_.pop_front();
        return planes;
    }

    void discard() override { finished_.clear(); }

    std::uint64_t rays_traced() override { return rays_; }

  private:
    std::deque<std::vector<Plane>> finished_;
    std::atomic<std::uint64_t> rays_ = 0;
    std::shared_ptr<const FlatScene> scene_;
};

}  // namespace

std::unique_ptr<Device> open_cpu_device() { return std::make_unique<CpuDevice>(); }

}  // namespace raymill
