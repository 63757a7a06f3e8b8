#pragma once

#include <array>
#include <atomic>

#include "base/pulse.h"
#include "render/cuda_resources.h"
#include "render/easel.h"
#include "render/waves.h"

namespace raymill {

// Sends the waves of shots through the GPU. They go in turn to a few lanes, each with a stream and
// queues of its own, so that while one kernel's last rays finish, another lane's fills the GPU.
// Events keep the sums of all lanes in the order of their waves.
class CudaTracer {
  public:
    // With its share of the sums, of which there is at most one for every 16 paths.
    static constexpr std::size_t kBytesPerPath =
        kWaveArrays * sizeof(Vec4) + (sizeof(PixelSum) + sizeof(FeatureSum)) / 16 + 1;

    // The host runs this far ahead of the GPU at most, so that it can stop soon when asked.
    static constexpr std::size_t kWavesAhead = 8;

    CudaTracer(uint32_t multiprocessors, Pulse& pulse);

    // Lanes for a shot of so many paths, if there is room for `capacity` in all.
    static uint32_t lanes_for(std::uint64_t paths, uint32_t capacity);

    // Returns the stream in which the canvases will be complete, or null if it was stopped.
    const CudaStream* trace(const SceneView& scene, const Shot& shot, const Easel& easel,
                            uint32_t capacity, const std::atomic<bool>& stop);

    void wait();
    std::uint64_t rays_traced();

    // Of the memory that `release` frees. Wait first.
    std::size_t bytes() const;
    void release();

  private:
    struct Lane {
        CudaStream stream;
        CudaBuffer counters;
    };

    WavePlan make_room(const Shot& shot, const Easel& easel, uint32_t capacity);
    const CudaStream& send(const SceneView& scene, const Shot& shot, const Easel& easel,
                           const Wave& wave);
    WaveMemory memory_of(uint32_t lane, uint32_t bounces);
    void follow_paths(const Launch& launch, const CudaStream& stream);

    uint32_t multiprocessors_;
    Pulse& pulse_;
    std::array<Lane, kWavesAhead> lanes_;
    uint32_t lane_count_ = 1;
    std::size_t stride_ = 0;  // from one of a lane's arrays to the next
    std::array<CudaEvent, kWavesAhead> wave_ends_;
    CudaEvent features_end_;
    std::uint64_t waves_ = 0;
    std::uint64_t camera_rays_ = 0;
    CudaBuffer queues_, sums_, feature_sums_, other_rays_;
};

}  // namespace raymill
