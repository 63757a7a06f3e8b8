// The second pass of path replay, with a thread for each path, and the kernels that flush its sums.
#include "kernels/cuda/gradients.h"
#include "kernels/cuda/queues.h"

namespace raymill {
namespace {

// The number of blocks per multiprocessor, which limits the registers per thread.
template <bool rich>
constexpr uint32_t kReplayBlocks = rich ? 3 : 4;

template <bool rich, bool beyond_tape>
__global__ void __launch_bounds__(kThreads, kReplayBlocks<rich>)
    replay_paths(const __grid_constant__ SceneView scene, RenderParams params, Wave wave,
                 const __grid_constant__ ReplayView replay, const Vec4* samples) {
    const uint32_t slot = blockIdx.x * kThreads + threadIdx.x;
    if (slot >= wave.paths()) return;
    const GradientSums sums{replay.parameters, __uint_as_float(*replay.brightest),
                            blockIdx.x % kConstantCopies};
    const ViewPixel at = view_pixel(params, wave.pixel_of(slot));
    PathReplay<rich, beyond_tape>(scene, replay, sums, at, wave.sample_of(slot), slot,
                                  load_constant(samples + slot))
        .run();
}

__global__ void flush_constants(const ConstantOutput* outputs, uint32_t count) {
    const uint32_t index = blockIdx.x * kThreads + threadIdx.x;
    if (index < count) flush_constant(outputs[index]);
}

__global__ void flush_arrays(ArrayOutput output, const uint32_t* brightest) {
    const uint32_t index = blockIdx.x * kThreads + threadIdx.x;
    if (index < output.count) flush_array(output, __uint_as_float(*brightest), index);
}

}  // namespace

void launch_replay(const WaveLaunch& launch, const ReplayView& replay) {
    const bool is_long = launch.params.bounces >= kTapedVertices;
    const auto kernel = launch.scene.is_rich
                            ? (is_long ? replay_paths<true, true> : replay_paths<true, false>)
                            : (is_long ? replay_paths<false, true> : replay_paths<false, false>);
    kernel<<<blocks_for(launch.wave.paths()), kThreads, 0, launch.stream>>>(
        launch.scene, launch.params, launch.wave, replay, launch.memory.samples);
}

void launch_flush(CUstream_st* stream, const ConstantOutput* outputs, uint32_t count) {
    flush_constants<<<blocks_for(count), kThreads, 0, stream>>>(outputs, count);
}

void launch_flush(CUstream_st* stream, const ArrayOutput& output, const uint32_t* brightest) {
    flush_arrays<<<blocks_for(output.count), kThreads, 0, stream>>>(output, brightest);
}

}  // namespace raymill
