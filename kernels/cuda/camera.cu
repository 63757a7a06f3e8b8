// Generates and traces the camera rays. The rays of a warp are coherent, so no lane waits long for
// another. Rays that miss the scene end here, and never enter a queue.
#include "kernels/cuda/queues.h"

namespace raymill {
namespace {

template <bool cutouts, Levels levels>
__global__ void __launch_bounds__(kThreads, kTraceBlocks<levels>)
    trace_camera(const __grid_constant__ SceneView scene, RenderParams params, Wave wave,
                 WaveMemory memory) {
    const uint32_t slot = blockIdx.x * kThreads + threadIdx.x;
    Path path{};
    Hit hit{0, kNoInstance};
    if (slot < wave.paths()) {
        const auto sampler = [&] { return wave.sampler_of(params, slot); };
        const ViewPixel at = view_pixel(params, wave.pixel_of(slot));
        path = start_path(at.params, Sampler(at.params.noise_key, at.pixel, wave.sample_of(slot)),
                          at.pixel);
        const bool exists = path.throughput.x != 0;
        if (exists && cutouts) {
            hit = trace<Query::closest, levels>(
                scene.geometry, path.ray, kFarthest,
                Cutouts<decltype(sampler)>{scene.materials, ray_number(0, false), sampler});
        } else if (exists) {
            hit = trace<Query::closest, levels>(scene.geometry, path.ray, kFarthest);
        }
        if (hit.instance == kNoInstance) {
            const bool shows_sky = exists && scene.lights.environment.visible;
            memory.samples[slot] = {emission_along_ray<false>(scene, path, kFarthest, true),
                                    shows_sky ? 1.0f : 0.0f};
        }
    }
    const uint32_t index = reserve(memory.counters, hit.instance != kNoInstance, false).path;
    if (hit.instance == kNoInstance) return;
    store(memory.paths[0], 0, index, path, slot);
    memory.hits[index] = hit;
}

}  // namespace

int probe_kernels() {
    cudaFuncAttributes attributes{};
    return cudaFuncGetAttributes(&attributes, trace_camera<false, Levels::one>);
}

void launch_camera(const WaveLaunch& launch) {
    const bool one = levels_of(launch.scene.geometry) == Levels::one;
    const auto kernel =
        launch.scene.has_cutouts
            ? (one ? trace_camera<true, Levels::one> : trace_camera<true, Levels::two>)
            : (one ? trace_camera<false, Levels::one> : trace_camera<false, Levels::two>);
    kernel<<<blocks_for(launch.wave.paths()), kThreads, 0, launch.stream>>>(
        launch.scene, launch.params, launch.wave, launch.memory);
}

}  // namespace raymill
