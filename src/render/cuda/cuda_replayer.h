#pragma once

#include <atomic>
#include <deque>

#include "base/clock.h"
#include "render/cuda/cuda_scene.h"
#include "render/cuda/cuda_wave.h"
#include "render/gradient_request.h"

namespace raymill {

// Sends the waves of path replay through the GPU. Its memory is that of a few waves, whatever the
// samples, bounces and views, and that of the gradients' sums.
//
// A wave's first pass needs no adjoint, and runs in a stream of its own. So it overlaps with the
// render whose images the loss is still waiting for, and with the replay of the wave before. The
// replays run in the client's stream, in order.
class CudaReplayer {
  public:
    CudaReplayer(uint32_t multiprocessors, GpuBudget& budget, Heartbeat& heartbeat,
                 const CudaStream& stream);

    // Returns memory for so many sums, which are 0. Throws OutOfGpuMemory.
    FixedSum* reserve(std::size_t sums, KernelFeatures features);

    // What the waves of one request share.
    struct Inputs {
        const SceneView& scene;
        const ImageGradients& images;
        const GradientTables& tables;
        const ConstantOutput* constants;  // the GPU's copy of those of `tables`
        ReplayView replay;                // It lacks the bounds, and what belongs to a wave.
    };

    // Later waves wait for the event.
    void start_after(const CudaEvent& event) const;

    // Returns false after a stop.
    bool replay(const Inputs& inputs, const RenderParams& params, const std::atomic<bool>& stop);

    // Waits for the first passes, even those whose replay was never launched.
    void wait() const;

    // All streams must be idle.
    void release();

  private:
    struct Slot {
        CudaBuffer queues, counters;
        CudaStream stream;
        CudaEvent recorded, replayed;
    };

    struct RecordedWave {
        const Slot& slot;
        Wave wave;
        WaveMemory memory;
        ReplayView replay;
    };

    RecordedWave record(const Inputs& inputs, const RenderParams& params, const Wave& wave);
    void replay_recorded(const Inputs& inputs, const RenderParams& params, RecordedWave recorded);

    uint32_t multiprocessors_;
    GpuBudget& budget_;
    Heartbeat& heartbeat_;
    const CudaStream& stream_;
    uint32_t wave_paths_ = 0;
    std::deque<Slot> slots_;  // There are none until a gradient is asked for.
    CudaBuffer sums_, hot_cells_;

    // The host runs no further ahead, so that it can stop soon.
    std::array<CudaEvent, 8> wave_ends_;
    std::uint64_t records_ = 0, replays_ = 0;
};

}  // namespace raymill
