// Generates and traces the camera rays. The rays of a warp are coherent, so no lane waits long for
// another. Rays that miss the scene end here, and never enter a queue.
#include "kernels/cuda/beam.h"

namespace raymill {
namespace {

// With fewer samples of each pixel, the rays of a warp are too far apart.
constexpr uint32_t kFewestBeamSamples = 16;

// With `blurs`, the camera or the scene moves while the shutter is open.
template <bool cutouts, Levels levels, bool blurs>
__global__ void __launch_bounds__(kThreads, kTraceBlocks<levels>)
    trace_camera(const __grid_constant__ SceneView scene, RenderParams params, Wave wave,
                 WaveMemory memory, bool as_beams) {
    const uint32_t slot = blockIdx.x * kThreads + threadIdx.x;
    Path path{};
    if (slot < wave.paths()) {
        const ViewPixel at = view_pixel(params, wave.pixel_of(slot));
        path = start_path<blurs>(
            at.params, Sampler(at.params.noise_key, at.pixel, wave.sample_of(slot)), at.pixel);
    }
    const bool exists = path.throughput.x != 0;
    const auto sampler = [&] { return wave.sampler_of(params, slot); };
    const auto any_hit = any_hit_test<cutouts>(scene.materials, ray_number(0, false), sampler);
    Hit hit{0, kNoInstance};
    bool is_traced = false;
    if constexpr (!blurs) {
        is_traced = as_beams && __all_sync(kWholeWarp, exists) &&
                    trace_as_beam<levels>(scene.geometry, path.ray, any_hit, hit);
    }
    if (exists && !is_traced)
        hit =
            trace<Query::closest, levels>(scene.geometry, path.ray, kFarthest, any_hit,
                                          levels == Levels::moving ? time_of<true>(sampler()) : 0);
    if (slot < wave.paths() && hit.instance == kNoInstance) {
        const bool shows_sky = exists && scene.lights.environment.visible;
        memory.samples[slot] = {emission_along_ray<0>(scene, path, kFarthest, true),
                                shows_sky ? 1.0f : 0.0f};
    }
    const uint32_t index = reserve(memory.counters, hit.instance != kNoInstance, false).path;
    if (hit.instance == kNoInstance) return;
    store(memory.paths[0], 0, index, path, slot);
    memory.hits[index] = hit;
}

template <bool cutouts>
auto camera_kernel(const WaveLaunch& launch) {
    const Levels levels = levels_of(launch.scene.geometry);
    if (levels == Levels::moving) return trace_camera<cutouts, Levels::moving, true>;
    if (launch.params.camera_segments != 0) return trace_camera<cutouts, Levels::two, true>;
    return levels == Levels::one ? trace_camera<cutouts, Levels::one, false>
                                 : trace_camera<cutouts, Levels::two, false>;
}

}  // namespace

int probe_kernels() {
    cudaFuncAttributes attributes{};
    return cudaFuncGetAttributes(&attributes, trace_camera<false, Levels::one, false>);
}

void launch_camera(const WaveLaunch& launch) {
    const auto kernel = uses(launch.scene.features, feature::cutouts)
                            ? camera_kernel<true>(launch)
                            : camera_kernel<false>(launch);
    const bool as_beams =
        launch.wave.sample_count >= kFewestBeamSamples && launch.params.camera.aperture_radius == 0;
    kernel<<<blocks_for(launch.wave.paths()), kThreads, 0, launch.stream>>>(
        launch.scene, launch.params, launch.wave, launch.memory, as_beams);
}

}  // namespace raymill
