// The kernels that start and shade paths.
#include "kernels/cuda/wavefront.h"
#include "kernels/path.h"

namespace raymill {
namespace {

constexpr uint32_t kThreads = 128;
constexpr uint32_t kWarps = kThreads / 32;

// Blocks on each multiprocessor, which sets how many registers a thread may have.
template <bool rich>
constexpr uint32_t kShadeBlocks = rich ? 3 : 5;

uint32_t blocks_for(uint32_t threads) { return (threads + kThreads - 1) / kThreads; }

__device__ void store(const PathQueue& queue, uint32_t index, const Path& path, uint32_t slot) {
    queue.origins[index] = {path.ray.origin, slot};
    queue.directions[index] = {path.ray.direction, path.pdf};
    queue.throughputs[index] = {path.throughput, path.medium};
}

__device__ Path load(const PathQueue& queue, uint32_t index, uint32_t& slot) {
    const TaggedVec3 origin = load_constant(queue.origins + index);
    const Vec4 direction = load_constant(queue.directions + index);
    const TaggedVec3 throughput = load_constant(queue.throughputs + index);
    slot = origin.tag;
    return {{origin.xyz, direction.xyz}, direction.w, throughput.xyz, throughput.tag};
}

__device__ void store(const ShadowQueue& queue, uint32_t index, const ShadowRay& shadow,
                      uint32_t slot) {
    queue.origins[index] = {shadow.ray.origin, shadow.t_max};
    queue.directions[index] = {shadow.ray.direction, 0};
    queue.radiances[index] = {shadow.radiance, slot};
}

struct Places {
    uint32_t path, shadow;
};

// Finds each thread its places in both queues, with one atomic for the block. Every thread of the
// block must call it.
__device__ Places reserve(BounceCounters* counters, bool path, bool shadow) {
    __shared__ unsigned long long counts[kWarps];
    __shared__ unsigned long long starts[kWarps];
    const uint32_t warp = threadIdx.x / 32;
    const uint32_t lanes_before = (1u << threadIdx.x % 32) - 1;
    const uint32_t paths = __ballot_sync(0xffffffffu, path);
    const uint32_t shadows = __ballot_sync(0xffffffffu, shadow);
    if (lanes_before == 0) counts[warp] = __popc(paths) | uint64_t(__popc(shadows)) << 32;
    __syncthreads();
    if (threadIdx.x == 0) {
        unsigned long long total = 0;
        for (uint32_t i = 0; i < kWarps; ++i) total += counts[i];
        unsigned long long start =
            total == 0 ? 0 : atomicAdd(reinterpret_cast<unsigned long long*>(counters), total);
        for (uint32_t i = 0; i < kWarps; ++i) {
            starts[i] = start;
            start += counts[i];
        }
    }
    __syncthreads();
    return {uint32_t(starts[warp]) + __popc(paths & lanes_before),
            uint32_t(starts[warp] >> 32) + __popc(shadows & lanes_before)};
}

__global__ void start_paths(Shot shot, Wave wave, PathQueue queue, BounceCounters* counters) {
    const uint32_t slot = blockIdx.x * kThreads + threadIdx.x;
    const uint32_t count = wave.pixel_count * wave.sample_count;
    if (slot == 0) counters->paths = count;
    if (slot >= count) return;
    store(queue, slot, start_path(shot, wave.sampler_of(shot.noise_key, slot), wave.pixel_of(slot)),
          slot);
}

template <bool rich>
__global__ void __launch_bounds__(kThreads, kShadeBlocks<rich>)
    shade_paths(SceneView scene, Shot shot, Wave wave, PathQueue arriving, PathQueue leaving,
                WaveMemory memory, uint32_t bounce) {
    const uint32_t count = memory.counters[bounce].paths;
    for (uint32_t first = blockIdx.x * kThreads; first < count; first += gridDim.x * kThreads) {
        const uint32_t index = first + threadIdx.x;
        uint32_t slot = 0;
        Path path{};
        Shading shading{};
        if (index < count) {
            path = load(arriving, index, slot);
            shading = shade<rich>(scene, shot, wave.sampler_of(shot.noise_key, slot), bounce,
                                  load_constant(memory.hits + index), path);
            if (bounce == 0) {
                memory.samples[slot] = {shading.emitted, shading.coverage};
            } else if (largest(shading.emitted) > 0) {
                const Vec4 before = memory.samples[slot];
                memory.samples[slot] = {before.xyz + shading.emitted, before.w};
            }
        }
        const Places places =
            reserve(memory.counters + bounce + 1, shading.continues, shading.has_shadow);
        if (shading.continues) store(leaving, places.path, path, slot);
        if (shading.has_shadow) store(memory.shadows, places.shadow, shading.shadow, slot);
    }
}

}  // namespace

void launch_camera(const Launch& launch) {
    const Wave& wave = launch.wave;
    start_paths<<<blocks_for(wave.pixel_count * wave.sample_count), kThreads, 0, launch.stream>>>(
        launch.shot, wave, launch.memory.paths[0], launch.memory.counters);
}

void launch_shade(const Launch& launch, uint32_t bounce) {
    const bool rich = launch.scene.is_rich;
    const auto kernel = rich ? shade_paths<true> : shade_paths<false>;
    const uint32_t blocks =
        launch.multiprocessors * (rich ? kShadeBlocks<true> : kShadeBlocks<false>);
    const WaveMemory& memory = launch.memory;
    kernel<<<blocks, kThreads, 0, launch.stream>>>(launch.scene, launch.shot, launch.wave,
                                                   memory.paths[bounce % 2],
                                                   memory.paths[1 - bounce % 2], memory, bounce);
}

}  // namespace raymill
