// The kernels that turn samples and rays into the pixels of each pass.
#include "kernels/cuda/wavefront.h"
#include "kernels/labels.h"

namespace raymill {
namespace {

constexpr uint32_t kThreads = 128;

uint32_t blocks_for(uint32_t threads) { return (threads + kThreads - 1) / kThreads; }

__global__ void add_to_film(Shot shot, Environment environment, Wave wave, const Vec4* samples,
                            PixelSum* sums, const __grid_constant__ Canvases canvases) {
    const uint32_t index = blockIdx.x * kThreads + threadIdx.x;
    if (index >= wave.pixel_count) return;
    PixelSum total = wave.first_sample == 0 ? PixelSum{} : sums[index];
    for (uint32_t sample = 0; sample < wave.sample_count; ++sample) {
        add_sample(total, load_constant(samples + index * wave.sample_count + sample), shot.clamp);
    }
    if (wave.first_sample + wave.sample_count < shot.samples) {
        sums[index] = total;
    } else {
        const uint32_t pixel = wave.first_pixel + index;
        paint<Quantity::color>(canvases, pixel, resolve(total, shot, environment, pixel));
    }
}

// Before the first shading, a path's place in its queue is its slot.
__global__ void find_features(SceneView scene, uint32_t count, PathQueue queue, const Hit* hits,
                              Vec4* albedos, Vec4* normals) {
    const uint32_t slot = blockIdx.x * kThreads + threadIdx.x;
    if (slot >= count) return;
    const Hit hit = load_constant(hits + slot);
    Features features{};
    if (hit.instance != kNoInstance && load_constant(queue.throughputs + slot).xyz.x != 0) {
        const Ray ray = {load_constant(queue.origins + slot).xyz,
                         load_constant(queue.directions + slot).xyz};
        features = features_at(scene, ray, hit);
    }
    albedos[slot] = features.albedo_and_metallic;
    normals[slot] = features.normal_and_roughness;
}

__global__ void add_features(uint32_t samples, Wave wave, const Vec4* albedos, const Vec4* normals,
                             FeatureSum* sums, const __grid_constant__ Canvases canvases) {
    const uint32_t index = blockIdx.x * kThreads + threadIdx.x;
    if (index >= wave.pixel_count) return;
    FeatureSum total{};
    if (wave.first_sample > 0) total = sums[index];
    for (uint32_t sample = 0; sample < wave.sample_count; ++sample) {
        const uint32_t slot = index * wave.sample_count + sample;
        total.add({load_constant(albedos + slot), load_constant(normals + slot)});
    }
    if (wave.first_sample + wave.sample_count < samples) {
        sums[index] = total;
    } else {
        paint_features(canvases, wave.first_pixel + index, total, samples);
    }
}

__global__ void find_labels(SceneView scene, Shot shot, const __grid_constant__ Canvases canvases) {
    const uint32_t pixel = blockIdx.x * kThreads + threadIdx.x;
    if (pixel < shot.width * shot.height)
        paint_labels(canvases, pixel, trace_labels(scene, shot, pixel));
}

}  // namespace

void launch_film(const Launch& launch, PixelSum* sums) {
    add_to_film<<<blocks_for(launch.wave.pixel_count), kThreads, 0, launch.stream>>>(
        launch.shot, launch.scene.lights.environment, launch.wave, launch.memory.samples, sums,
        launch.canvases);
}

void launch_features(const Launch& launch, FeatureSum* sums) {
    const Wave& wave = launch.wave;
    const WaveMemory& memory = launch.memory;
    const uint32_t count = wave.pixel_count * wave.sample_count;
    // The shadow queue is still empty, and lends its room.
    Vec4* albedos = memory.shadows.origins;
    Vec4* normals = memory.shadows.directions;
    find_features<<<blocks_for(count), kThreads, 0, launch.stream>>>(
        launch.scene, count, memory.paths[0], memory.hits, albedos, normals);
    add_features<<<blocks_for(wave.pixel_count), kThreads, 0, launch.stream>>>(
        launch.shot.samples, wave, albedos, normals, sums, launch.canvases);
}

void launch_labels(CUstream_st* stream, const SceneView& scene, const Shot& shot,
                   const Canvases& canvases) {
    find_labels<<<blocks_for(shot.width * shot.height), kThreads, 0, stream>>>(scene, shot,
                                                                               canvases);
}

}  // namespace raymill
