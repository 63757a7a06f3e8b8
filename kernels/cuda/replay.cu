// The second pass of path replay, with a launch for each vertex on the tape, and the kernels that
// flush its sums.
#include "kernels/cuda/gradients.h"
#include "kernels/cuda/queues.h"

namespace raymill {
namespace {

// The number of blocks per multiprocessor, which limits the registers per thread.
template <KernelFeatures features>
constexpr uint32_t kReplayBlocks = uses(features, feature::layers) ? 3 : 4;

// The paths of one bounce. The first pass has finished with the wave's queues, so these use its
// arrays.
struct ReplayQueue {
    PathQueue paths;
    Vec4 *adjoints, *seen;
};

ReplayQueue queue_of(const WaveMemory& memory, uint32_t bounce) {
    if (bounce % 2 == 0)
        return {memory.paths[0], memory.shadows.origins, memory.shadows.directions};
    return {memory.paths[1], reinterpret_cast<Vec4*>(memory.shadows.radiances),
            reinterpret_cast<Vec4*>(memory.hits)};
}

// Replays one vertex of each path, and its miss if that comes next. Bounce 0 has all the wave's
// paths.
template <KernelFeatures features, bool beyond_tape>
__global__ void __launch_bounds__(kThreads, kReplayBlocks<features>)
    replay_paths(const __grid_constant__ SceneView scene, RenderParams params, Wave wave,
                 const __grid_constant__ ReplayView replay, const Vec4* samples,
                 ReplayQueue arriving, ReplayQueue leaving, BounceCounters* counters,
                 uint32_t bounce) {
    const GradientSums sums{replay.parameters, replay.term_bounds(), blockIdx.x % kSumCopies};
    const uint32_t count = bounce == 0 ? wave.paths() : counters[bounce].paths;
    for (uint32_t first = blockIdx.x * kThreads; first < count; first += gridDim.x * kThreads) {
        const uint32_t index = first + threadIdx.x;
        uint32_t slot = index;
        ReplayedPath state{};
        bool continues = false;
        if (index < count) {
            if (bounce > 0) {
                state = {load<features>(arriving.paths, bounce, index, slot),
                         load_constant(arriving.adjoints + index).xyz,
                         load_constant(arriving.seen + index).xyz};
            }
            const ViewPixel at = view_pixel(params, wave.pixel_of(slot));
            const PathReplay<features, beyond_tape> path(
                scene, replay, sums, at, wave.sample_of(slot), slot, load_constant(samples + slot));
            continues = (bounce > 0 || path.start(state)) && path.advance(bounce, state);
        }
        if constexpr (!beyond_tape) {
            const uint32_t place = reserve(counters + bounce + 1, continues, false).path;
            if (!continues) continue;
            store<features>(leaving.paths, bounce + 1, place, state.path, slot);
            leaving.adjoints[place] = {state.adjoint, 0};
            leaving.seen[place] = {state.seen, 0};
        }
    }
}

__global__ void merge_hot_cells(const HotCells* hot_cells, Environment map, FixedSum* map_sums) {
    hot_cells->merge(blockIdx.x * kThreads + threadIdx.x, map, map_sums);
}

__global__ void flush_constants(const ConstantOutput* outputs, uint32_t count) {
    const uint32_t index = blockIdx.x * kThreads + threadIdx.x;
    if (index < count) flush_constant(outputs[index]);
}

__global__ void flush_arrays(ArrayOutput output, ReplayView replay) {
    const uint32_t index = blockIdx.x * kThreads + threadIdx.x;
    if (index < output.rows) flush_row(output, replay.term_bounds(), index);
}

}  // namespace

void launch_replay(const WaveLaunch& launch, const ReplayView& replay, BounceCounters* counters) {
    const SceneView& scene = launch.scene;
    uint32_t blocks = 0;
    const auto on_tape = with_gradient_variant(scene, [&]<KernelFeatures features>() {
        blocks = resident_blocks(launch, kReplayBlocks<features>);
        return replay_paths<features, false>;
    });
    // Few paths get this far, so two kernels serve every scene.
    const auto beyond_tape = uses(scene.features, feature::of_interiors)
                                 ? replay_paths<feature::all, true>
                                 : replay_paths<feature::all_but_interiors, true>;
    for (uint32_t bounce = 0; bounce <= min(launch.params.bounces, kTapedVertices - 1); ++bounce) {
        const bool goes_beyond = bounce == kTapedVertices - 1 && launch.params.bounces > bounce;
        (goes_beyond ? beyond_tape : on_tape)<<<blocks, kThreads, 0, launch.stream>>>(
            scene, launch.params, launch.wave, replay, launch.memory.samples,
            queue_of(launch.memory, bounce), queue_of(launch.memory, bounce + 1), counters, bounce);
    }
}

void launch_merge(CUstream_st* stream, const HotCells* hot_cells, const Environment& map,
                  FixedSum* map_sums) {
    static_assert(HotCells::kCorners % kThreads == 0);
    merge_hot_cells<<<HotCells::kCorners / kThreads, kThreads, 0, stream>>>(hot_cells, map,
                                                                            map_sums);
}

void launch_flush(CUstream_st* stream, const ConstantOutput* outputs, uint32_t count) {
    flush_constants<<<blocks_for(count), kThreads, 0, stream>>>(outputs, count);
}

void launch_flush(CUstream_st* stream, const ArrayOutput& output, const ReplayView& replay) {
    flush_arrays<<<blocks_for(output.rows), kThreads, 0, stream>>>(output, replay);
}

}  // namespace raymill
