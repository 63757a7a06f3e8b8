// The kernels that turn samples and rays into the pixels of each pass.
#include "kernels/cuda/queues.h"
#include "kernels/integrator/labels.h"

namespace raymill {
namespace {

template <bool has_backdrop>
__global__ void add_to_film(RenderParams params, Environment environment, Texture backdrop,
                            Wave wave, const Vec4* samples, PixelSum* sums,
                            const __grid_constant__ PassBuffers buffers) {
    const uint32_t index = blockIdx.x * kThreads + threadIdx.x;
    if (index >= wave.pixel_count) return;
    PixelSum total = wave.first_sample == 0 ? PixelSum{} : sums[index];
    for (uint32_t sample = 0; sample < wave.sample_count; ++sample) {
        add_sample(total, load_constant(samples + index * wave.sample_count + sample),
                   params.clamp);
    }
    if (wave.first_sample + wave.sample_count < params.samples) {
        sums[index] = total;
    } else {
        write_color<has_backdrop>(buffers, view_pixel(params, wave.first_pixel + index), total,
                                  environment, backdrop);
    }
}

template <bool moves>
__global__ void find_features(SceneView scene, Noise noise, Wave wave, WaveMemory memory,
                              Vec4* albedos, Vec4* normals) {
    const uint32_t index = blockIdx.x * kThreads + threadIdx.x;
    if (index >= memory.counters[0].paths) return;
    uint32_t slot = 0;
    const Ray ray = load(memory.paths[0], 0, index, slot).ray;
    const Features features = features_at<moves>(scene, ray, load_constant(memory.hits + index),
                                                 time_of<moves>(wave.sampler_of(noise, slot)));
    albedos[slot] = features.albedo_and_metallic;
    normals[slot] = features.normal_and_roughness;
}

__global__ void add_features(RenderParams params, Wave wave, const Vec4* albedos,
                             const Vec4* normals, FeatureSum* sums,
                             const __grid_constant__ PassBuffers buffers) {
    const uint32_t index = blockIdx.x * kThreads + threadIdx.x;
    if (index >= wave.pixel_count) return;
    FeatureSum total{};
    if (wave.first_sample > 0) total = sums[index];
    for (uint32_t sample = 0; sample < wave.sample_count; ++sample) {
        const uint32_t slot = index * wave.sample_count + sample;
        total.add({load_constant(albedos + slot), load_constant(normals + slot)});
    }
    if (wave.first_sample + wave.sample_count < params.samples) {
        sums[index] = total;
    } else {
        write_features(buffers, view_pixel(params, wave.first_pixel + index).in_buffers, total,
                       params.samples);
    }
}

__global__ void find_labels(SceneView scene, RenderParams params,
                            const __grid_constant__ PassBuffers buffers) {
    const uint32_t pixel = blockIdx.x * kThreads + threadIdx.x;
    if (pixel >= params.pixel_count()) return;
    const ViewPixel at = view_pixel(params, pixel);
    write_labels(buffers, at.in_buffers, trace_labels(scene, at.params, at.pixel));
}

}  // namespace

void launch_film(const WaveLaunch& launch, PixelSum* sums) {
    const auto kernel = launch.scene.backdrop.width > 0 ? add_to_film<true> : add_to_film<false>;
    kernel<<<blocks_for(launch.wave.pixel_count), kThreads, 0, launch.stream>>>(
        launch.params, launch.scene.lights.environment, launch.scene.backdrop, launch.wave,
        launch.memory.samples, sums, launch.buffers);
}

void launch_features(const WaveLaunch& launch, FeatureSum* sums) {
    const Wave& wave = launch.wave;
    const WaveMemory& memory = launch.memory;
    // The shadow queue is still empty, so its arrays serve as scratch space.
    Vec4* albedos = memory.shadows.origins;
    Vec4* normals = memory.shadows.directions;
    for (Vec4* values : {albedos, normals})
        cudaMemsetAsync(values, 0, wave.paths() * sizeof(Vec4), launch.stream);
    const auto find = has_motion(launch) ? find_features<true> : find_features<false>;
    find<<<blocks_for(wave.paths()), kThreads, 0, launch.stream>>>(launch.scene, launch.params,
                                                                   wave, memory, albedos, normals);
    add_features<<<blocks_for(wave.pixel_count), kThreads, 0, launch.stream>>>(
        launch.params, wave, albedos, normals, sums, launch.buffers);
}

void launch_labels(CUstream_st* stream, const SceneView& scene, const RenderParams& params,
                   const PassBuffers& buffers) {
    find_labels<<<blocks_for(params.pixel_count()), kThreads, 0, stream>>>(scene, params, buffers);
}

}  // namespace raymill
