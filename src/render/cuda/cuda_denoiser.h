#pragma once

#include <vector>

#include "render/cuda/cuda_memory.h"
#include "render/oidn_filter.h"

namespace raymill {

// Denoises frames where they were rendered. The library is bound to one stream, so the denoiser has
// its own, and events join each frame's stream to it. The next frames are traced meanwhile.
class CudaDenoiser {
  public:
    // Throws like OidnFilter's constructor.
    CudaDenoiser(int ordinal, GpuBudget& budget);

    // Returns the buffers of kDenoiserInputs for the next frame. Throws OutOfGpuMemory.
    std::array<void*, 3> start_frame(uint32_t width, uint32_t height);

    // Denoises that frame once `rendered` has finished it. Returns the stream in which the outputs
    // will be complete.
    const CudaStream& denoise(const CudaStream& rendered, const PassBuffers& outputs);

    void wait() const { stream_.wait(); }

    // Call wait() first.
    void release();

  private:
    struct FrameSlot {
        CudaBuffer inputs;
        CudaEvent rendered, denoised;
    };

    GpuClaim library_memory_;
    CudaStream stream_;
    OidnFilter filter_;
    std::vector<FrameSlot> slots_;
    std::size_t frames_ = 0;
    NoisyImage image_{};
    CudaBuffer arrays_;
};

}  // namespace raymill
