// The kernel that shades paths, for images and for the first pass of gradients.
#pragma once

#include "kernels/cuda/queues.h"

namespace raymill {

// The number of blocks per multiprocessor, which limits the registers per thread.
template <bool rich, bool textured>
constexpr uint32_t kShadeBlocks = rich ? 3 : (textured ? 4 : 5);

constexpr uint32_t kNoPath = 0xffffffffu;

// Gives the threads of a block their next paths, straight from the queue.
class EveryPath {
  public:
    // Every thread must call this, with a barrier between calls. Returns false when no path is
    // left.
    template <class OnMiss>
    __device__ bool next(const Hit*, uint32_t count, uint32_t& index, const OnMiss&) {
        index = first_ + threadIdx.x < count ? first_ + threadIdx.x : kNoPath;
        const bool is_left = first_ < count;
        first_ += gridDim.x * kThreads;
        return is_left;
    }

  private:
    uint32_t first_ = blockIdx.x * kThreads;
};

// Works like EveryPath, but ends the paths that missed, and compacts the hits until every thread of
// the block has one. Around a lone object, most rays miss.
class HitsOnly {
  public:
    template <class OnMiss>
    __device__ bool next(const Hit* hits, uint32_t count, uint32_t& index, const OnMiss& on_miss) {
        __shared__ uint32_t collected[2 * kThreads];
        __shared__ uint32_t found[kWarps];
        for (; held_ < kThreads && first_ < count; first_ += gridDim.x * kThreads) {
            const uint32_t own = first_ + threadIdx.x;
            const bool is_hit = own < count && load_constant(hits + own).instance != kNoInstance;
            const uint32_t ballot = __ballot_sync(kWholeWarp, is_hit);
            if (threadIdx.x % 32 == 0) found[threadIdx.x / 32] = __popc(ballot);
            __syncthreads();
            for (uint32_t warp = 0; warp < kWarps; held_ += found[warp++]) {
                if (is_hit && warp == threadIdx.x / 32) collected[held_ + rank_in(ballot)] = own;
            }
            __syncthreads();
            if (own < count && !is_hit) on_miss(own);
        }
        const uint32_t taken = min(held_, kThreads);
        held_ -= taken;
        index = threadIdx.x < taken ? collected[held_ + threadIdx.x] : kNoPath;
        return taken > 0;
    }

  private:
    uint32_t first_ = blockIdx.x * kThreads;
    uint32_t held_ = 0;
};

// `Recorder` chooses the estimator, and writes what a vertex adds to its path's sample.
template <bool rich, bool textured, class Source, class Recorder>
__global__ void __launch_bounds__(kThreads, (kShadeBlocks<rich, textured>))
    shade_paths(SceneView scene, RenderParams params, Wave wave, PathQueue arriving,
                PathQueue leaving, WaveMemory memory, uint32_t bounce, Recorder recorder) {
    const auto on_miss = [&](uint32_t index) {
        uint32_t slot = 0;
        const Path path = load(arriving, bounce, index, slot);
        const Vec3 light = emission_along_ray<rich>(scene, path, kFarthest, false);
        if (largest(light) > 0) add_light(memory.samples + slot, light);
        recorder.note_miss(light, path.throughput);
    };
    const uint32_t count = memory.counters[bounce].paths;
    Source source;
    for (uint32_t index = 0; source.next(memory.hits, count, index, on_miss);) {
        uint32_t slot = 0;
        Path path{};
        Shading shading{};
        if (index != kNoPath) {
            path = load(arriving, bounce, index, slot);
            const Vec3 before = path.throughput;
            const Hit hit = load_constant(memory.hits + index);
            auto estimator = recorder.estimator();
            shading = shade<rich, textured>(scene, params, wave.sampler_of(params, slot), bounce,
                                            hit, path, estimator);
            const float fourth =
                recorder.note_vertex(estimator, shading, before, hit, bounce, slot);
            if (bounce == 0) {
                memory.samples[slot] = {shading.emitted, fourth};
            } else if (largest(shading.emitted) > 0 || fourth != 0) {
                add_light(memory.samples + slot, shading.emitted, fourth);
            }
        }
        const QueueIndices reserved =
            reserve(memory.counters + bounce + 1, shading.continues, shading.has_shadow);
        if (shading.continues) store(leaving, bounce + 1, reserved.path, path, slot);
        if (shading.has_shadow) store(memory.shadows, reserved.shadow, shading.shadow, slot);
    }
    recorder.finish();
}

// Compacting the hits pays off when misses or hits are costly to shade. A closed room with simple
// materials renders 5% faster without it.
template <bool rich, bool textured, class Recorder>
void launch_shade_as(const WaveLaunch& launch, uint32_t bounce, const Recorder& recorder) {
    const bool compacts = bounce > 0 && (textured || launch.scene.lights.environment.width > 0);
    const auto kernel = compacts ? shade_paths<rich, textured, HitsOnly, Recorder>
                                 : shade_paths<rich, textured, EveryPath, Recorder>;
    const WaveMemory& memory = launch.memory;
    kernel<<<resident_blocks(launch, kShadeBlocks<rich, textured>), kThreads, 0, launch.stream>>>(
        launch.scene, launch.params, launch.wave, memory.paths[bounce % 2],
        memory.paths[1 - bounce % 2], memory, bounce, recorder);
}

template <class Recorder>
void launch_shade_with(const WaveLaunch& launch, uint32_t bounce, const Recorder& recorder) {
    if (!launch.scene.is_rich) return launch_shade_as<false, false>(launch, bounce, recorder);
    if (launch.scene.is_only_textured)
        return launch_shade_as<false, true>(launch, bounce, recorder);
    launch_shade_as<true, true>(launch, bounce, recorder);
}

}  // namespace raymill
