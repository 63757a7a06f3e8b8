#pragma once

#include "dataset/write/record.h"
#include "render/denoiser.h"
#include "render/device.h"

namespace raymill {

// All the planes of one frame.
struct FrameImages {
    RenderParams params;
    std::vector<std::vector<PassImage>> renders;

    std::size_t bytes() const;
};

// Knows which renders, or takes, a job's outputs need of each frame, and which plane goes into
// which file. Any thread may use it.
class OutputPlan {
  public:
    // Throws an InputError if the job needs the denoiser and there is none.
    explicit OutputPlan(const Job& job);

    // As for a Device, but with all the takes of a frame. After a stop, only the frames that were
    // begun before can be collected.
    bool submit(Device& device, const RenderParams& params, const std::atomic<bool>& stop) const;
    FrameImages wait(Device& device, const RenderParams& params) const;
    std::size_t max_in_flight(const Device& device, const RenderParams& params) const;

    // The work that needs no device. Call it once, before `encode`. The record is without its
    // files.
    ImageRecord postprocess(FrameImages& planes) const;

    std::string encode(const Output& output, const FrameImages& planes) const;

  private:
    struct RenderRequest {
        std::uint32_t noisy_samples = 0;
        std::vector<PassFormat> kinds;
    };

    PassFormat kind_of(const Layer& layer, FileFormat format) const;
    std::size_t render_of(const Layer& layer) const;
    const PassImage& find(const FrameImages& planes, std::size_t render, PassFormat kind) const;

    const Job& job_;
    std::vector<RenderRequest>
        renders_;  // the frame's own, the denoiser's, and then the noisy ones
    std::unique_ptr<Denoiser> denoiser_;
};

}  // namespace raymill
