#pragma once

#include <atomic>

#include "render/cuda/cuda_scene.h"
#include "render/cuda/cuda_wave.h"
#include "render/gradient_request.h"

namespace raymill {

// Sends the waves of path replay through the GPU, one at a time. Its memory is that of one wave,
// whatever the samples, bounces and views, and that of the gradients' sums.
class CudaReplayer {
  public:
    CudaReplayer(uint32_t multiprocessors, GpuBudget& budget, Heartbeat& heartbeat,
                 const CudaStream& stream);

    // Returns memory for so many sums, which are 0. Both functions throw OutOfGpuMemory.
    FixedSum* reserve(std::size_t sums);

    // `replay` lacks only what belongs to a wave. `constants` is the GPU's copy of those of
    // `tables`. Returns false after a stop.
    bool replay(const SceneView& scene, const RenderParams& params, ReplayView replay,
                const GradientTables& tables, const ConstantOutput* constants,
                const std::atomic<bool>& stop);

    // The stream must be idle.
    void release();

  private:
    uint32_t multiprocessors_;
    GpuBudget& budget_;
    Heartbeat& heartbeat_;
    const CudaStream& stream_;
    uint32_t wave_paths_ = 0;
    CudaBuffer queues_, counters_, sums_;
    std::array<CudaEvent, 4>
        wave_ends_;  // The host runs no further ahead, so that it can stop soon.
    std::uint64_t waves_ = 0;
};

}  // namespace raymill
