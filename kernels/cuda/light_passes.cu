// The first and the last kernel of a wave that has the light passes.
#include "kernels/cuda/queues.h"

namespace raymill {
namespace {

constexpr uint32_t kSplitBlocks = 3;

template <KernelFeatures features>
__global__ void __launch_bounds__(kThreads, kSplitBlocks)
    split_paths(const __grid_constant__ SceneView scene, RenderParams params, Wave wave,
                WaveMemory memory) {
    const uint32_t count = memory.counters[0].paths;
    for (uint32_t first = blockIdx.x * kThreads; first < count; first += gridDim.x * kThreads) {
        uint32_t slot = 0;
        Path path{};
        Shading shading{};
        if (const uint32_t index = first + threadIdx.x; index < count) {
            path = load(memory.paths[0], 0, index, slot);
            FirstScattering scattering;
            shading = split_first_scattering<features>(scene, params, wave.sampler_of(params, slot),
                                                       load_constant(memory.hits + index), path,
                                                       scattering);
            memory.first_scatterings[slot] = scattering;
            memory.samples[slot] = {{}, shading.coverage};
        }
        const unsigned long long shadows = __popc(__ballot_sync(kWholeWarp, shading.has_shadow));
        if (threadIdx.x % 32 == 0 && shadows > 0) atomicAdd(memory.rays, shadows);
        const uint32_t place = reserve(memory.counters + 1, shading.continues, false).path;
        if (shading.continues) store<feature::all>(memory.paths[1], 1, place, path, slot);
    }
}

__global__ void add_to_split_film(const __grid_constant__ SceneView scene, RenderParams params,
                                  Wave wave, WaveMemory memory, LightPassSum* sums,
                                  const __grid_constant__ PassBuffers buffers) {
    const uint32_t index = blockIdx.x * kThreads + threadIdx.x;
    if (index >= wave.pixel_count) return;
    LightPassSum total{};
    if (wave.first_sample > 0) total = sums[index];
    for (uint32_t sample = 0; sample < wave.sample_count; ++sample) {
        const uint32_t slot = index * wave.sample_count + sample;
        total.add(load_constant(memory.first_scatterings + slot),
                  load_constant(memory.samples + slot), params.clamp);
    }
    if (wave.first_sample + wave.sample_count < params.samples) {
        sums[index] = total;
    } else {
        total.write(buffers, view_pixel(params, wave.first_pixel + index), scene);
    }
}

}  // namespace

void launch_split(const WaveLaunch& launch) {
    cudaMemsetAsync(launch.memory.first_scatterings, 0,
                    launch.wave.paths() * sizeof(FirstScattering), launch.stream);
    const auto kernel = has_motion(launch) ? split_paths<kAllMoving> : split_paths<feature::all>;
    kernel<<<resident_blocks(launch, kSplitBlocks), kThreads, 0, launch.stream>>>(
        launch.scene, launch.params, launch.wave, launch.memory);
}

void launch_split_film(const WaveLaunch& launch, LightPassSum* sums) {
    add_to_split_film<<<blocks_for(launch.wave.pixel_count), kThreads, 0, launch.stream>>>(
        launch.scene, launch.params, launch.wave, launch.memory, sums, launch.buffers);
}

}  // namespace raymill
