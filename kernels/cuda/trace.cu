// Persistent traversal kernels with dynamic ray fetch (Aila and Laine 2009).
#include "kernels/cuda/wavefront.h"
#include "kernels/geometry/traversal.h"

namespace raymill {
namespace {

constexpr uint32_t kThreads = 128;
constexpr uint32_t kBlocksPerMultiprocessor = 8;
constexpr uint32_t kWholeWarp = 0xffffffffu;

// Idle lanes in traversal are the tracer's largest cost, and fetching has a cost of its own.
constexpr uint32_t kIdleLanesBeforeFetch = 7;

// A warp claims rays in batches, since atomics on one address run one at a time.
constexpr uint32_t kRaysPerClaim = 64;

struct PathRays {
    static constexpr Query kQuery = Query::closest;
    PathQueue queue;
    Hit* hits;

    __device__ Ray ray(uint32_t i) const {
        return {load_constant(queue.origins + i).xyz, load_constant(queue.directions + i).xyz};
    }
    __device__ float t_max(uint32_t) const { return kFarthest; }
    __device__ void finish(uint32_t i, const Hit& hit) const { hits[i] = hit; }
};

struct ShadowRays {
    static constexpr Query kQuery = Query::any;
    ShadowQueue queue;
    Vec4* samples;

    __device__ Ray ray(uint32_t i) const {
        return {load_constant(queue.origins + i).xyz, load_constant(queue.directions + i).xyz};
    }
    __device__ float t_max(uint32_t i) const { return load_constant(queue.origins + i).w; }
    __device__ void finish(uint32_t i, const Hit& hit) const {
        if (hit.instance != kNoInstance) return;
        const TaggedVec3 light = load_constant(queue.radiances + i);
        const Vec4 before = samples[light.tag];
        samples[light.tag] = {before.xyz + light.xyz, before.w};
    }
};

template <class Rays>
__global__ void __launch_bounds__(kThreads, kBlocksPerMultiprocessor)
    trace_rays(Geometry geometry, Rays rays, const uint32_t* queued, uint32_t* taken) {
    constexpr uint32_t kNoRay = 0xffffffffu;
    const uint32_t count = *queued;
    const uint32_t lane = threadIdx.x % 32;
    Pending stack[kStackCapacity];
    Traversal<Rays::kQuery> traversal;
    uint32_t index = kNoRay;
    bool busy = false;
    uint32_t next = 0;  // the warp's claim is [next, end)
    uint32_t end = 0;

    for (;;) {
        // Results are written here, by many lanes at once, and not as each lane ends.
        if (!busy && index != kNoRay) {
            rays.finish(index, traversal.hit());
            index = kNoRay;
        }
        if (next == end && end != count) {
            if (lane == 0) next = atomicAdd(taken, kRaysPerClaim);
            next = min(__shfl_sync(kWholeWarp, next, 0), count);
            end = min(next + kRaysPerClaim, count);
        }
        const uint32_t idle = __ballot_sync(kWholeWarp, !busy);
        if (next == count && idle == kWholeWarp) return;
        const uint32_t mine = next + __popc(idle & ((1u << lane) - 1));
        if (!busy && mine < end) {
            index = mine;
            busy = true;
            traversal.start(geometry, rays.ray(index), rays.t_max(index));
        }
        next = min(next + __popc(idle), end);

        const uint32_t fewest_busy = next == count ? 0 : 32 - kIdleLanesBeforeFetch;
        while (__popc(__ballot_sync(kWholeWarp, busy)) > fewest_busy) {
            if (busy) busy = traversal.step(geometry, stack, [&] { return rays.ray(index); });
        }
    }
}

template <class Rays>
void launch_rays(const Launch& launch, const Geometry& geometry, const Rays& rays,
                 const uint32_t* queued, uint32_t* taken) {
    trace_rays<<<launch.multiprocessors * kBlocksPerMultiprocessor, kThreads, 0, launch.stream>>>(
        geometry, rays, queued, taken);
}

}  // namespace

void launch_trace(const Launch& launch, const Geometry& geometry, const WaveMemory& memory,
                  uint32_t bounce) {
    BounceCounters* counters = memory.counters + bounce;
    launch_rays(launch, geometry, PathRays{memory.paths[bounce % 2], memory.hits}, &counters->paths,
                &counters->paths_taken);
}

void launch_shadows(const Launch& launch, const Geometry& geometry, const WaveMemory& memory,
                    uint32_t bounce) {
    BounceCounters* counters = memory.counters + bounce + 1;
    launch_rays(launch, geometry, ShadowRays{memory.shadows, memory.samples}, &counters->shadows,
                &counters->shadows_taken);
}

}  // namespace raymill
