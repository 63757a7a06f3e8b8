#pragma once

#include <array>
#include <atomic>

#include "base/clock.h"
#include "render/cuda/cuda_memory.h"
#include "render/cuda/cuda_wave.h"
#include "render/render_buffers.h"
#include "render/waves.h"

namespace raymill {

// Sends the waves of frames through the GPU. They go in turn to a few slots, each with a stream and
// queues of its own, so that while one kernel's last rays finish, another slot's kernel fills the
// GPU. Events keep the sums of all slots in the order of their waves.
class CudaTracer {
  public:
    // This includes a path's share of the sums, of which there is at most one for every 16 paths.
    static constexpr std::size_t kBytesPerPath =
        kWaveArrays * sizeof(Vec4) + (sizeof(PixelSum) + sizeof(FeatureSum)) / 16 + 1;

    // The host runs this far ahead of the GPU at most, so that it can stop soon when asked.
    static constexpr std::size_t kWavesAhead = 8;

    CudaTracer(uint32_t multiprocessors, GpuBudget& budget, Heartbeat& heartbeat);

    // Returns the number of slots for a frame of so many paths, given room for `capacity` paths in
    // all.
    static uint32_t slots_for(std::uint64_t paths, uint32_t capacity);

    // Makes the frames that are traced from now on wait for this event.
    void start_after(const CudaEvent& event) const;

    // Returns the stream in which the buffers will be complete, or null after a stop.
    const CudaStream* trace(const SceneView& scene, const RenderParams& params,
                            const RenderBuffers& render_buffers, uint32_t capacity,
                            const std::atomic<bool>& stop);

    void wait();
    std::uint64_t rays_traced();

    // release() frees the memory that bytes() counts. Call wait() first.
    std::size_t bytes() const;
    void release();

  private:
    struct StreamSlot {
        CudaStream stream;
        CudaBuffer counters;
    };

    WavePlan make_room(const RenderParams& params, const RenderBuffers& render_buffers,
                       const WaveNeeds& needs, uint32_t capacity);
    const CudaStream& send(const SceneView& scene, const RenderParams& params,
                           const RenderBuffers& render_buffers, const Wave& wave);
    WaveMemory memory_of(uint32_t slot, const WaveNeeds& needs);

    uint32_t multiprocessors_;
    Heartbeat& heartbeat_;
    std::vector<StreamSlot> slots_;
    uint32_t slot_count_ = 1;
    std::size_t stride_ = 0;           // from one of a slot's arrays to the next
    std::size_t words_ = kWaveArrays;  // that a slot has for each path
    std::array<CudaEvent, kWavesAhead> wave_ends_;
    CudaEvent features_end_;
    std::uint64_t waves_ = 0;
    std::uint64_t camera_rays_ = 0;
    CudaBuffer queues_, sums_, feature_sums_, other_rays_;
};

}  // namespace raymill
