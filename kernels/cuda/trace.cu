// Persistent traversal kernels with dynamic ray fetch (Aila and Laine 2009).
#include "kernels/cuda/queues.h"

namespace raymill {
namespace {

// A warp fetches new rays once this many lanes are idle. Idle lanes in traversal are the tracer's
// largest cost, but fetching has a cost of its own.
constexpr uint32_t kIdleLanesBeforeFetch = 6;

// A warp tests triangles once this many lanes cannot go on without that, and enters instances once
// this many wait for it.
constexpr uint32_t kLanesForTriangles = 6;
constexpr uint32_t kLanesForInstances = 6;

// A warp claims rays in batches, since atomics on one address run one at a time. A short queue has
// smaller ones, so that each warp gets several.
constexpr uint32_t kRaysPerClaim = 128;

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

// The shadow rays that launch_pane_shadows takes over.
struct RaysAtPanes {
    const Instance* instances;
    const MaterialDetail* details;
    uint32_t* count;
    uint32_t* indices;

    __device__ void add_if_at_pane(uint32_t ray, const Hit& hit) const {
        if (details[material_of(instances[hit.instance], hit.triangle)].is_pane)
            indices[atomicAdd(count, 1)] = ray;
    }
};

template <bool panes>
struct ShadowRays {
    static constexpr Query kQuery = Query::any;
    ShadowQueue queue;
    Vec4* samples;
    float mark;
    RaysAtPanes at_panes;

    __device__ Ray ray(uint32_t i) const {
        return {load_constant(queue.origins + i).xyz, load_constant(queue.directions + i).xyz};
    }
    __device__ float t_max(uint32_t i) const { return load_constant(queue.origins + i).w; }
    __device__ uint32_t slot(uint32_t i) const { return queue.radiances[i].tag; }
    __device__ void finish(uint32_t i, const Hit& hit) const {
        if (panes && hit.instance != kNoInstance) at_panes.add_if_at_pane(i, hit);
        if (hit.instance != kNoInstance) return;
        const TaggedVec3 light = load_constant(queue.radiances + i);
        add_light(samples + light.tag, light.xyz, mark);
    }
};

// The inputs of the any-hit test for cut-outs.
struct CutoutInputs {
    Materials materials;
    Wave wave;
    Noise noise;
    // The bounce of the path rays. The shadow rays belong to the previous bounce.
    uint32_t bounce;
};

__device__ uint32_t lanes_with(bool condition) {
    return __popc(__ballot_sync(kWholeWarp, condition));
}

// Traces one warp's share of a queue of `count` rays. Only the first warps work on a short queue.
template <bool cutouts, Levels levels, class Rays>
__device__ void trace_queue(const Geometry& geometry, const Rays& rays, const CutoutInputs& inputs,
                            uint32_t count, uint32_t* taken, uint32_t warp, ArrayStack stack) {
    constexpr uint32_t kNoRay = 0xffffffffu;
    constexpr bool kAreShadows = Rays::kQuery == Query::any;
    const uint32_t claim = min(max(count / (4 * gridDim.x * kWarps) / 32 * 32, 32u), kRaysPerClaim);
    if (warp * claim >= count) return;
    Traversal<Rays::kQuery, levels> traversal;
    uint32_t index = kNoRay;
    uint32_t next = 0;  // the warp's claim is [next, end)
    uint32_t end = 0;

    const auto world_ray = [&] { return rays.ray(index); };
    const auto sampler = [&] { return inputs.wave.sampler_of(inputs.noise, rays.slot(index)); };
    const auto any_hit = any_hit_test<cutouts>(
        inputs.materials, ray_number(inputs.bounce - kAreShadows, kAreShadows), sampler);
    for (;;) {
        // Results are written here, by many lanes at once, and not as each lane ends.
        if (!traversal.is_busy() && index != kNoRay) {
            rays.finish(index, traversal.hit());
            index = kNoRay;
        }
        if (next == end && end != count) {
            if (threadIdx.x % 32 == 0) next = atomicAdd(taken, claim);
            next = min(__shfl_sync(kWholeWarp, next, 0), count);
            end = min(next + claim, count);
        }
        const uint32_t idle = __ballot_sync(kWholeWarp, index == kNoRay);
        if (next == count && idle == kWholeWarp) return;
        const uint32_t mine = next + rank_in(idle);
        if (index == kNoRay && mine < end) {
            index = mine;
            traversal.start(geometry, rays.ray(index), rays.t_max(index),
                            levels == Levels::moving ? time_of<true>(sampler()) : 0);
        }
        next = min(next + __popc(idle), end);

        const uint32_t fewest_busy = next == count ? 0 : 32 - kIdleLanesBeforeFetch;
        while (lanes_with(traversal.is_busy()) > fewest_busy) {
            if (traversal.has_node()) traversal.visit_node(geometry, stack);
            traversal.resume(geometry, stack, world_ray);
            // When few lanes have a node left, the others wait no longer.
            const uint32_t with_node = max(lanes_with(traversal.has_node()), 1u);
            for (uint32_t least = min(kLanesForTriangles, with_node);
                 lanes_with(traversal.has_triangle() && !traversal.has_node()) >= least;
                 least = kLanesForTriangles) {
                if (traversal.has_triangle()) traversal.visit_triangle(geometry, any_hit);
            }
            if (levels != Levels::one &&
                lanes_with(traversal.has_instance()) >= min(kLanesForInstances, with_node) &&
                traversal.has_instance())
                traversal.enter_instance(geometry, stack, world_ray());
        }
    }
}

// Traces the path queue and the shadow queue in one launch, because a launch lasts as long as its
// slowest ray, however few rays it has. Short queues go to opposite ends of the grid.
template <bool cutouts, bool panes, Levels levels>
__global__ void __launch_bounds__(kThreads, kTraceBlocks<levels>)
    trace_rays(const __grid_constant__ Geometry geometry, PathRays paths, ShadowRays<panes> shadows,
               CutoutInputs inputs, BounceCounters* counters, unsigned long long* tally) {
    Pending entries[kStackCapacity];
    const ArrayStack stack{entries};
    const uint32_t warp = blockIdx.x * kWarps + threadIdx.x / 32;
    if (warp == 0 && threadIdx.x == 0) atomicAdd(tally, 0ull + counters->paths + counters->shadows);
    trace_queue<cutouts, levels>(geometry, paths, inputs, counters->paths, &counters->paths_taken,
                                 warp, stack);
    trace_queue<cutouts, levels>(geometry, shadows, inputs, counters->shadows,
                                 &counters->shadows_taken, gridDim.x * kWarps - 1 - warp, stack);
}

template <bool panes, Levels levels>
void launch_trace_as(const WaveLaunch& launch, uint32_t bounce, float mark) {
    const SceneView& scene = launch.scene;
    const WaveMemory& memory = launch.memory;
    BounceCounters* counters = memory.counters + bounce;
    const RaysAtPanes at_panes{scene.geometry.instances, scene.materials.details,
                               &counters->shadows_at_panes, memory.sorted};
    const auto kernel = uses(scene.features, feature::cutouts) ? trace_rays<true, panes, levels>
                                                               : trace_rays<false, panes, levels>;
    kernel<<<resident_blocks(launch, kTraceBlocks<levels>), kThreads, 0, launch.stream>>>(
        scene.geometry, {memory.paths[bounce % 2], memory.hits},
        {memory.shadows, memory.samples, mark, at_panes},
        {scene.materials, launch.wave, launch.params, bounce}, counters, memory.rays);
}

template <Levels levels>
void launch_trace_on(const WaveLaunch& launch, uint32_t bounce, float mark) {
    uses(launch.scene.features, feature::panes)
        ? launch_trace_as<true, levels>(launch, bounce, mark)
        : launch_trace_as<false, levels>(launch, bounce, mark);
}

}  // namespace

void launch_trace(const WaveLaunch& launch, uint32_t bounce, float mark) {
    switch (levels_of(launch.scene.geometry)) {
        case Levels::one:
            return launch_trace_on<Levels::one>(launch, bounce, mark);
        case Levels::two:
            return launch_trace_on<Levels::two>(launch, bounce, mark);
        case Levels::moving:
            return launch_trace_on<Levels::moving>(launch, bounce, mark);
    }
}

}  // namespace raymill
