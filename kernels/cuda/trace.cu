// Persistent traversal kernels with dynamic ray fetch (Aila and Laine 2009).
#include "kernels/cuda/wavefront.h"
#include "kernels/geometry/traversal.h"
#include "kernels/material/cutouts.h"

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
    __device__ uint32_t slot(uint32_t i) const { return queue.origins[i].tag; }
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
    __device__ uint32_t slot(uint32_t i) const { return queue.radiances[i].tag; }
    __device__ void finish(uint32_t i, const Hit& hit) const {
        if (hit.instance != kNoInstance) return;
        const TaggedVec3 light = load_constant(queue.radiances + i);
        const Vec4 before = samples[light.tag];
        samples[light.tag] = {before.xyz + light.xyz, before.w};
    }
};

// What the test for cut-outs needs.
struct CutoutInputs {
    Materials materials;
    Wave wave;
    uint64_t noise_key;
    uint32_t ray_number;
};

template <bool cutouts, class Rays>
__global__ void __launch_bounds__(kThreads, kBlocksPerMultiprocessor)
    trace_rays(Geometry geometry, Rays rays, CutoutInputs inputs, const uint32_t* queued,
               uint32_t* taken) {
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
            if (!busy) continue;
            const auto world_ray = [&] { return rays.ray(index); };
            if constexpr (cutouts) {
                const auto sampler = [&] {
                    return inputs.wave.sampler_of(inputs.noise_key, rays.slot(index));
                };
                busy = traversal.step(
                    geometry, stack, world_ray,
                    Cutouts<decltype(sampler)>{inputs.materials, inputs.ray_number, sampler});
            } else {
                busy = traversal.step(geometry, stack, world_ray);
            }
        }
    }
}

template <class Rays>
void launch_rays(const Launch& launch, const Rays& rays, uint32_t bounce, const uint32_t* queued,
                 uint32_t* taken) {
    const CutoutInputs inputs{launch.scene.materials, launch.wave, launch.shot.noise_key,
                              ray_number(bounce, Rays::kQuery == Query::any)};
    const auto kernel = launch.scene.has_cutouts ? trace_rays<true, Rays> : trace_rays<false, Rays>;
    kernel<<<launch.multiprocessors * kBlocksPerMultiprocessor, kThreads, 0, launch.stream>>>(
        launch.scene.geometry, rays, inputs, queued, taken);
}

}  // namespace

void launch_trace(const Launch& launch, uint32_t bounce) {
    const WaveMemory& memory = launch.memory;
    BounceCounters* counters = memory.counters + bounce;
    launch_rays(launch, PathRays{memory.paths[bounce % 2], memory.hits}, bounce, &counters->paths,
                &counters->paths_taken);
}

void launch_shadows(const Launch& launch, uint32_t bounce) {
    const WaveMemory& memory = launch.memory;
    BounceCounters* counters = memory.counters + bounce + 1;
    launch_rays(launch, ShadowRays{memory.shadows, memory.samples}, bounce, &counters->shadows,
                &counters->shadows_taken);
}

}  // namespace raymill
