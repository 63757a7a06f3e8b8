#include "base/parallel.h"
#include "kernels/film.h"
#include "kernels/path.h"
#include "render/device.h"

namespace raymill {
namespace {

constexpr uint32_t kPathsPerTask = 8192;

class CpuDevice : public Device {
  public:
    DeviceIdentity identity() const override { return {"cpu", "CPU"}; }

    void load(std::shared_ptr<const FlatScene> scene) override { scene_ = std::move(scene); }

    std::optional<Picture> render(const Shot& shot, const std::atomic<bool>& stop) override {
        const SceneView view = host_view(*scene_);
        Picture picture(shot.width, shot.height);
        const FilmOutput output{picture.linear.values.data(), picture.display.values.data()};
        const uint32_t pixels = shot.width * shot.height;
        const uint32_t per_task = std::max(1u, kPathsPerTask / shot.samples);
        parallel_for((pixels + per_task - 1) / per_task, [&](std::size_t task) {
            const auto first = static_cast<uint32_t>(task) * per_task;
            for (uint32_t pixel = first; pixel < std::min(first + per_task, pixels); ++pixel) {
                PixelSum total{};
                for (uint32_t sample = 0; sample < shot.samples; ++sample) {
                    if (stop.load(std::memory_order_relaxed)) return;
                    add_sample(total, trace_path(view, shot, pixel, sample), shot.clamp);
                }
                develop(resolve(total, shot, view.lights.environment, pixel), shot.tone, pixel,
                        output);
            }
        });
        if (stop) return std::nullopt;
        return picture;
    }

  private:
    std::shared_ptr<const FlatScene> scene_;
};

}  // namespace

std::unique_ptr<Device> open_cpu_device() { return std::make_unique<CpuDevice>(); }

}  // namespace raymill
