// The kernel between tracing and shading. It ends the paths that missed, and sorts the others by
// material into a queue for each shading class. A warp then shades one material, which matters most
// for textures: a GPU reads the textures of a warp's lanes one after another.
#pragma once

#include "kernels/cuda/queues.h"

namespace raymill {

// Each block sorts so many hits at a time. They are neighbours in the queue, so reading them in
// their new order still uses most of each cache line.
constexpr uint32_t kSortThreads = 256;
constexpr uint32_t kHitsPerThread = 8;
constexpr uint32_t kSortedTogether = kSortThreads * kHitsPerThread;

// The number of blocks per multiprocessor. Turing holds only 1,024 threads.
#if __CUDA_ARCH__ == 750
constexpr uint32_t kSortBlocks = 4;
#else
constexpr uint32_t kSortBlocks = 5;
#endif

// Materials share a bin if their indices differ by a multiple of this. Misses have the last bin.
constexpr uint32_t kBinsPerClass = 61;
constexpr uint32_t kMissBin = kShadingClasses * kBinsPerClass;
static_assert(kMissBin < kSortThreads - 1);

__device__ inline uint32_t bin_of(const SceneView& scene, const Hit& hit, uint32_t least_class) {
    if (hit.instance == kNoInstance) return kMissBin;
    const uint32_t material = material_of(scene.geometry.instances[hit.instance], hit.triangle);
    const uint32_t own_class = scene.materials.details[material].shading_class;
    return max(own_class, least_class) * kBinsPerClass + material % kBinsPerClass;
}

// Counts the thread in its bin, and returns how many came before it. A warp keeps its order.
__device__ inline uint32_t join_bin(uint32_t* counts, uint32_t bin) {
    const uint32_t peers = __match_any_sync(kWholeWarp, bin);
    uint32_t first = 0;
    if (rank_in(peers) == 0) first = atomicAdd(counts + bin, __popc(peers));
    return __shfl_sync(kWholeWarp, first, __ffs(peers) - 1) + rank_in(peers);
}

// Returns the sum of the values of the block's earlier threads.
__device__ inline uint32_t exclusive_sum(uint32_t value) {
    __shared__ uint32_t totals[kSortThreads / 32];
    uint32_t total = value;
    for (uint32_t offset = 1; offset < 32; offset *= 2) {
        const uint32_t earlier = __shfl_up_sync(kWholeWarp, total, offset);
        if (threadIdx.x % 32 >= offset) total += earlier;
    }
    if (threadIdx.x % 32 == 31) totals[threadIdx.x / 32] = total;
    __syncthreads();
    for (uint32_t warp = 0; warp < threadIdx.x / 32; ++warp) total += totals[warp];
    return total - value;
}

// Materials of a lower class than `least_class` go into that one's queue.
template <KernelFeatures features, class Recorder>
__global__ void __launch_bounds__(kSortThreads, kSortBlocks)
    sort_hits(const __grid_constant__ SceneView scene, PathQueue arriving, WaveMemory memory,
              uint32_t stride, uint32_t bounce, uint32_t least_class, Recorder recorder) {
    __shared__ uint32_t counts[kSortThreads];
    __shared__ uint32_t starts[kSortThreads];
    __shared__ uint32_t reserved[kShadingClasses];
    __shared__ uint16_t sorted[kSortedTogether];
    BounceCounters& counters = memory.counters[bounce];
    const uint32_t count = counters.paths;
    for (uint32_t first = blockIdx.x * kSortedTogether; first < count;
         first += gridDim.x * kSortedTogether) {
        counts[threadIdx.x] = 0;
        uint32_t bins[kHitsPerThread];
#pragma unroll
        for (uint32_t i = 0; i < kHitsPerThread; ++i) {
            const uint32_t index = first + i * kSortThreads + threadIdx.x;
            const Hit hit = load_constant(memory.hits + min(index, count - 1));
            bins[i] = index < count ? bin_of(scene, hit, least_class) : kMissBin + 1;
        }
        __syncthreads();
#pragma unroll
        for (uint32_t& bin : bins) bin |= join_bin(counts, bin) << 8;
        __syncthreads();
        starts[threadIdx.x] = exclusive_sum(counts[threadIdx.x]);
        __syncthreads();
        if (threadIdx.x < kShadingClasses) {
            const uint32_t* own = starts + threadIdx.x * kBinsPerClass;
            if (const uint32_t hits = own[kBinsPerClass] - own[0]; hits > 0)
                reserved[threadIdx.x] = atomicAdd(counters.hits_of_class + threadIdx.x, hits);
        }
#pragma unroll
        for (uint32_t i = 0; i < kHitsPerThread; ++i)
            sorted[starts[bins[i] & 255] + (bins[i] >> 8)] = i * kSortThreads + threadIdx.x;
        __syncthreads();

        for (uint32_t each = least_class; each < kShadingClasses; ++each) {
            const uint32_t start = starts[each * kBinsPerClass];
            const uint32_t hits = starts[(each + 1) * kBinsPerClass] - start;
            for (uint32_t i = threadIdx.x; i < hits; i += kSortThreads)
                memory.sorted[uint64_t{stride} * each + reserved[each] + i] =
                    first + sorted[start + i];
        }
        for (uint32_t i = starts[kMissBin] + threadIdx.x; i < starts[kMissBin + 1];
             i += kSortThreads) {
            uint32_t slot = 0;
            const Path path = load<features>(arriving, bounce, first + sorted[i], slot);
            const Vec4 sample = memory.samples[slot];  // This load overlaps with those of the map.
            const Vec3 light = emission_along_ray<features>(scene, path, kFarthest, false);
            memory.samples[slot] = sample + Vec4{light, 0};
            recorder.note_miss(light, path.throughput);
        }
    }
    recorder.finish();
}

template <class Recorder>
void launch_sort(const WaveLaunch& launch, uint32_t bounce, uint32_t least_class,
                 const Recorder& recorder) {
    auto kernel = sort_hits<0, Recorder>;
    if (uses(launch.scene.features, feature::intersectable_lights))
        kernel = sort_hits<feature::of_lighting, Recorder>;
    if (uses(launch.scene.features, feature::of_interiors))
        kernel = sort_hits<feature::of_lighting | feature::of_interiors, Recorder>;
    const uint32_t paths = launch.wave.paths();
    const uint32_t blocks =
        min(launch.multiprocessors * kSortBlocks, (paths - 1) / kSortedTogether + 1);
    kernel<<<blocks, kSortThreads, 0, launch.stream>>>(
        launch.scene, launch.memory.paths[bounce % 2], launch.memory, paths, bounce, least_class,
        recorder);
}

}  // namespace raymill
