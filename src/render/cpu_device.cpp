#include "base/parallel.h"
#include "kernels/film.h"
#include "kernels/labels.h"
#include "kernels/path.h"
#include "render/device.h"
#include "render/easel.h"

namespace raymill {
namespace {

constexpr uint32_t kPathsPerTask = 8192;

void sample_pixel(const SceneView& view, const Shot& shot, uint32_t pixel, const Easel& easel,
                  const std::atomic<bool>& stop) {
    PixelSum total{};
    FeatureSum features{};
    for (uint32_t sample = 0; sample < shot.samples; ++sample) {
        if (stop.load(std::memory_order_relaxed)) return;
        add_sample(total,
                   trace_path(view, shot, pixel, sample, easel.has_features ? &features : nullptr),
                   shot.clamp);
    }
    paint<Quantity::color>(easel.canvases, pixel,
                           resolve(total, shot, view.lights.environment, pixel));
    if (easel.has_features) paint_features(easel.canvases, pixel, features, shot.samples);
}

class CpuDevice : public Device {
  public:
    DeviceIdentity identity() const override { return {"cpu", "CPU"}; }

    void load(std::shared_ptr<const FlatScene> scene) override { scene_ = std::move(scene); }

    std::optional<std::vector<Plane>> render(const Shot& shot, std::span<const CanvasKind> kinds,
                                             const std::atomic<bool>& stop) override {
        const SceneView view = host_view(*scene_);
        Easel easel(shot, kinds);
        const bool sampled = easel.has_color || easel.has_features;
        Shot paths = shot;
        if (!easel.has_color) paths.bounces = 0;
        const uint32_t pixels = shot.width * shot.height;
        const uint32_t per_task = std::max(1u, kPathsPerTask / (sampled ? shot.samples : 1));
        parallel_for((pixels + per_task - 1) / per_task, [&](std::size_t task) {
            const auto first = static_cast<uint32_t>(task) * per_task;
            for (uint32_t pixel = first; pixel < std::min(first + per_task, pixels) && !stop;
                 ++pixel) {
                if (sampled) sample_pixel(view, paths, pixel, easel, stop);
                if (easel.has_labels)
                    paint_labels(easel.canvases, pixel, trace_labels(view, shot, pixel));
            }
        });
        if (stop) return std::nullopt;
        return std::move(easel.planes);
    }

  private:
    std::shared_ptr<const FlatScene> scene_;
};

}  // namespace

std::unique_ptr<Device> open_cpu_device() { return std::make_unique<CpuDevice>(); }

}  // namespace raymill
