#pragma once

#include "dataset/write/record.h"
#include "render/denoiser.h"
#include "render/renderer.h"

namespace raymill {

// All the images of one frame.
struct FrameImages {
    std::vector<std::vector<PassImage>> renders;
    AmodalMasks amodal;
    std::vector<Vec4> tracks;

    std::size_t bytes() const;
};

// Knows which renders a job's outputs need of each frame, and which image goes into which file. Any
// thread may use it.
class OutputPlan {
  public:
    // Throws an InputError if the job needs the denoiser and there is none.
    explicit OutputPlan(const Job& job);

    // These are like a Renderer's, but for all the renders of a frame. After a stop, only the
    // frames that were submitted before can be collected.
    bool submit(Renderer& renderer, const Renderer::SharedSnapshot& scene,
                const FrameDescription& frame, const std::shared_ptr<const FrameMotion>& motion,
                const std::atomic<bool>& stop) const;
    FrameImages wait(Renderer& renderer) const;
    std::size_t max_in_flight(Renderer& renderer,
                              const std::shared_ptr<const FrameMotion>& motion) const;

    bool needs_denoiser() const { return denoiser_ != nullptr; }

    // Denoises if the renderer has not, and measures the objects. Call this once, before encode().
    // The record has no files yet.
    ImageRecord postprocess(FrameImages& images, const SceneRecord& scene,
                            Projection projection) const;
    std::string encode(const Output& output, const FrameImages& images,
                       const SceneRecord& scene) const;

  private:
    struct Render {
        std::uint32_t noisy_samples = 0;
        std::vector<PassFormat> passes;
    };

    bool denoises_on(Renderer& renderer) const;
    const std::vector<PassFormat>& passes_of(std::size_t render, Renderer& renderer) const;
    PassFormat format_of(const Layer& layer, FileFormat format) const;
    std::size_t render_of(const Layer& layer) const;
    const PassImage& find(const FrameImages& images, std::size_t render, PassFormat format) const;

    const Job& job_;
    bool has_amodal_masks_, has_tracks_;
    std::vector<Render> renders_;  // the frame's own, the denoiser's, and then the noisy ones

    // The frame's own render has these passes on a device that denoises.
    std::vector<PassFormat> passes_with_denoiser_;
    std::unique_ptr<Denoiser> denoiser_;
};

}  // namespace raymill
