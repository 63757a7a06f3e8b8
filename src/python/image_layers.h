#pragma once

#include "job/job.h"
#include "python/caller_array.h"
#include "render/denoiser.h"
#include "render/render_buffers.h"
#include "render/renderer.h"

namespace raymill {

// The images that a call returns: one for each of the job's layers.
class ImageLayers {
  public:
    // Throws an InputError if the job needs the denoiser and there is none.
    explicit ImageLayers(const Job& job);

    bool needs_denoiser() const { return denoiser_ != nullptr; }

    const std::vector<Layer>& layers() const { return layers_; }

    static PassFormat format_of(const Layer& layer);
    static bool has_gradient(const Layer& layer) {
        const PassInfo& info = info_of(layer.pass);
        if (layer.pass == PassType::depth || layer.pass == PassType::position ||
            layer.pass == PassType::normal)
            return true;
        return info.is_filtered() && info.stage != PassStage::split && !layer.denoised;
    }
    std::size_t image_bytes(const Layer& layer) const;

    // Renders each layer that `images` has. Throws Interrupted after a stop.
    void render(Renderer& renderer, const Renderer::SharedSnapshot& scene,
                const std::vector<FrameView>& views, const CallerArrays& images,
                const std::atomic<bool>& stop) const;

    // The adjoints of the layers that one render makes.
    struct AdjointGroup {
        std::uint32_t noisy_samples = 0;
        ImageGradients images;
    };

    // Brings the adjoints of so many views to the device. Their shapes are checked here, and their
    // values when a group's bounds are asked for. Each InputError names the layer.
    std::vector<AdjointGroup> take_adjoints(const CallerArrays& adjoints, std::size_t views,
                                            DeviceArrays& device) const;

    // Returns the batch that renders these views for the layers with this Layer::noisy_samples.
    BatchRequest batch_for(std::vector<FrameView> views, std::uint32_t noisy_samples) const;

    // Every frame needs this layer for its boxes, so render() takes it even if the job does not
    // have it.
    static const Layer kInstances;

  private:
    bool render_and_denoise_on_cpu(Renderer& renderer, const Renderer::SharedSnapshot& scene,
                                   const FrameView& view, const PassTargets& targets,
                                   const std::atomic<bool>& stop) const;

    RenderSettings settings_;
    std::vector<Layer> layers_;
    std::unique_ptr<Denoiser> denoiser_;
};

}  // namespace raymill
