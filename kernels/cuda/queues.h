// Device functions that read the ray queues and append to them.
#pragma once

#include "kernels/cuda/wavefront.h"
#include "kernels/integrator/path.h"

namespace raymill {

constexpr uint32_t kThreads = 128;  // per block, in most kernels
constexpr uint32_t kWarps = kThreads / 32;
constexpr uint32_t kWholeWarp = 0xffffffffu;

// The number of blocks per multiprocessor for a tracing kernel. It limits the registers per thread.
template <Levels levels>
constexpr uint32_t kTraceBlocks = levels == Levels::one ? 8 : (levels == Levels::two ? 7 : 6);

// The variant that shades any scene in which something moves.
constexpr KernelFeatures kAllMoving = feature::all | feature::motion;

inline bool has_motion(const WaveLaunch& launch) {
    return uses(launch.scene.features, feature::motion);
}

inline uint32_t blocks_for(uint32_t threads) { return (threads + kThreads - 1) / kThreads; }

// Returns the grid size for a persistent kernel, whose blocks run until its queue is empty.
inline uint32_t resident_blocks(const WaveLaunch& launch, uint32_t on_each_multiprocessor) {
    return min(launch.multiprocessors * on_each_multiprocessor, blocks_for(launch.wave.paths()));
}

// Counts the lanes in `ballot` that come before the calling thread's lane.
__device__ inline uint32_t rank_in(uint32_t ballot) {
    return __popc(ballot & ((1u << threadIdx.x % 32) - 1));
}

// A queued camera ray always has a throughput of 1, so bounce 0 neither stores nor loads it.
template <KernelFeatures features = 0>
__device__ inline void store(const PathQueue& queue, uint32_t bounce, uint32_t index,
                             const Path& path, uint32_t slot) {
    queue.origins[index] = {path.ray.origin, slot};
    queue.directions[index] = {path.ray.direction, path.pdf};
    if (bounce > 0) queue.throughputs[index] = {path.throughput, path.medium};
    if (uses(features, feature::of_interiors) && bounce > 0 && queue.histories != nullptr)
        queue.histories[slot] = path.history;
}

template <KernelFeatures features = 0>
__device__ inline Path load(const PathQueue& queue, uint32_t bounce, uint32_t index,
                            uint32_t& slot) {
    const TaggedVec3 origin = load_constant(queue.origins + index);
    const Vec4 direction = load_constant(queue.directions + index);
    TaggedVec3 throughput{splat(1), kOpenAir};
    if (bounce > 0) throughput = load_constant(queue.throughputs + index);
    slot = origin.tag;
    const bool has_history =
        uses(features, feature::of_interiors) && bounce > 0 && queue.histories != nullptr;
    return {{origin.xyz, direction.xyz},
            direction.w,
            throughput.xyz,
            throughput.tag,
            has_history ? queue.histories[slot] : empty_history()};
}

template <KernelFeatures features>
__device__ inline void store(const ShadowQueue& queue, uint32_t index, const ShadowRay& shadow,
                             uint32_t slot) {
    queue.origins[index] = {shadow.ray.origin, shadow.t_max};
    queue.directions[index] = {shadow.ray.direction,
                               uses(features, feature::panes) ? shadow.mis_weight : 0};
    queue.radiances[index] = {shadow.radiance, slot};
}

__device__ inline void add_light(Vec4* sample, Vec3 radiance, float mark = 0) {
    *sample = *sample + Vec4{radiance, mark};
}

struct QueueIndices {
    uint32_t path, shadow;
};

// Reserves each thread's entries in the path queue and the shadow queue, with one atomic per block.
// Every thread of the block must call this function.
template <uint32_t warps = kWarps>
__device__ QueueIndices reserve(BounceCounters* counters, bool path, bool shadow) {
    __shared__ unsigned long long counts[warps];
    __shared__ unsigned long long starts[warps];
    const uint32_t warp = threadIdx.x / 32;
    const uint32_t paths = __ballot_sync(kWholeWarp, path);
    const uint32_t shadows = __ballot_sync(kWholeWarp, shadow);
    if (threadIdx.x % 32 == 0) counts[warp] = __popc(paths) | uint64_t(__popc(shadows)) << 32;
    __syncthreads();
    if (threadIdx.x == 0) {
        unsigned long long total = 0;
        for (uint32_t i = 0; i < warps; ++i) total += counts[i];
        unsigned long long start =
            total == 0 ? 0 : atomicAdd(reinterpret_cast<unsigned long long*>(counters), total);
        for (uint32_t i = 0; i < warps; ++i) {
            starts[i] = start;
            start += counts[i];
        }
    }
    __syncthreads();
    return {uint32_t(starts[warp]) + rank_in(paths),
            uint32_t(starts[warp] >> 32) + rank_in(shadows)};
}

}  // namespace raymill
