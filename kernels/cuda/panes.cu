// Traces those shadow rays again that met a pane. They have to shade it, which the persistent
// traversal kernel has no registers for.
#include "kernels/cuda/queues.h"

namespace raymill {
namespace {

constexpr uint32_t kPaneBlocks = 4;

// `bounce` is that of the vertices which the rays start from.
template <KernelFeatures features>
__global__ void __launch_bounds__(kThreads, kPaneBlocks)
    trace_pane_shadows(const __grid_constant__ SceneView scene, RenderParams params, Wave wave,
                       WaveMemory memory, uint32_t bounce, float mark) {
    const uint32_t count = memory.counters[bounce + 1].shadows_at_panes;
    for (uint32_t k = blockIdx.x * kThreads + threadIdx.x; k < count; k += gridDim.x * kThreads) {
        const uint32_t i = memory.sorted[k];
        const Vec4 origin = load_constant(memory.shadows.origins + i);
        const Vec4 direction = load_constant(memory.shadows.directions + i);
        const TaggedVec3 radiance = load_constant(memory.shadows.radiances + i);
        const Visibility light = visibility_of<features>(
            scene, wave.sampler_of(params, radiance.tag), bounce, params.bounces,
            {{origin.xyz, direction.xyz}, origin.w, radiance.xyz, direction.w});
        if (light.is_lit)
            add_light(memory.samples + radiance.tag, radiance.xyz * light.factor, mark);
    }
}

}  // namespace

void launch_pane_shadows(const WaveLaunch& launch, uint32_t bounce, float mark) {
    const auto kernel =
        has_motion(launch) ? trace_pane_shadows<kAllMoving> : trace_pane_shadows<feature::all>;
    kernel<<<resident_blocks(launch, kPaneBlocks), kThreads, 0, launch.stream>>>(
        launch.scene, launch.params, launch.wave, launch.memory, bounce - 1, mark);
}

}  // namespace raymill
