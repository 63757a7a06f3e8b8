#pragma once

#include "dataset/record.h"
#include "render/denoiser.h"
#include "render/device.h"

namespace raymill {

// All the planes of one frame.
struct FramePlanes {
    Shot shot;
    std::vector<std::vector<Plane>> takes;

    std::size_t bytes() const;
};

// Knows which renders, or takes, a job's outputs need of each frame, and which plane goes into
// which file. Any thread may use it.
class Studio {
  public:
    // Throws an InputError if the job needs the denoiser and there is none.
    explicit Studio(const Job& job);

    // As for a Device, but with all the takes of a frame. After a stop, only the frames that were
    // begun before can be collected.
    bool begin(Device& device, const Shot& shot, const std::atomic<bool>& stop) const;
    FramePlanes collect(Device& device, const Shot& shot) const;
    std::size_t depth(const Device& device, const Shot& shot) const;

    // The work that needs no device. Call it once, before `encode`. The record is without its
    // files.
    ImageRecord develop(FramePlanes& planes) const;

    std::string encode(const Output& output, const FramePlanes& planes) const;

  private:
    struct Take {
        std::uint32_t noisy_samples = 0;
        std::vector<CanvasKind> kinds;
    };

    CanvasKind kind_of(const Layer& layer, FileFormat format) const;
    std::size_t take_of(const Layer& layer) const;
    const Plane& find(const FramePlanes& planes, std::size_t take, CanvasKind kind) const;

    const Job& job_;
    std::vector<Take> takes_;  // the frame's own, the denoiser's, and then the noisy ones
    std::unique_ptr<Denoiser> denoiser_;
};

}  // namespace raymill
