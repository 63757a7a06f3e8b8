// The kernels that shade paths, for images and for the first pass of gradients. Their `Recorder`
// chooses the estimator, and is told what each vertex adds to its path's sample.
#pragma once

#include "kernels/cuda/sort.h"
#include "kernels/integrator/megakernel.h"

namespace raymill {

// A Lambertian vertex takes so little work that warps would wait long for each other in reserve().
template <KernelFeatures features>
constexpr uint32_t kShadeThreads = uses(features, feature::gloss) ? kThreads : kThreads / 2;

// The number of blocks per multiprocessor, which limits the registers per thread.
template <KernelFeatures features>
constexpr uint32_t kShadeBlocks = [] {
    if (uses(features, feature::layers)) return 3;
    if (uses(features, feature::textures)) return 4;
    if (uses(features, feature::of_interiors | feature::motion))
        return uses(features, feature::gloss) ? 4 : 8;
    return uses(features, feature::gloss) ? 5 : 12;
}();

struct ImageRecorder {
    __device__ static ImageEstimator estimator() { return {}; }
    __device__ static void note_miss(Vec3, Vec3) {}
    __device__ static void finish() {}

    __device__ static float note_vertex(ImageEstimator, const Shading& shading, Vec3, const Hit&,
                                        uint32_t bounce, uint32_t) {
        return bounce == 0 ? shading.coverage : 0;
    }
};

// The paths that one launch shades.
struct ShadingQueue {
    const uint32_t* count;
    const uint32_t* indices;  // into the path queue; null for all its paths
};

inline ShadingQueue all_paths(const WaveLaunch& launch, uint32_t bounce) {
    return {&launch.memory.counters[bounce].paths, nullptr};
}

inline ShadingQueue sorted_hits(const WaveLaunch& launch, uint32_t bounce, uint32_t shading_class) {
    return {launch.memory.counters[bounce].hits_of_class + shading_class,
            launch.memory.sorted + uint64_t{launch.wave.paths()} * shading_class};
}

// Sorting pays off when misses or hits are costly to shade. A closed room with simple materials
// renders faster without it. The hits of camera rays come in runs of one material anyway.
inline bool pays_to_sort(const SceneView& scene, uint32_t bounce) {
    return bounce > 0 &&
           (uses(scene.features, feature::textures) || scene.lights.environment.width > 0);
}

template <KernelFeatures features, class Recorder>
__device__ Shading shade_and_record(const SceneView& scene, const RenderParams& params,
                                    const Sampler& sampler, uint32_t bounce, const Hit& hit,
                                    Path& path, Vec4* samples, uint32_t slot, Recorder& recorder) {
    const Vec3 before = path.throughput;
    auto estimator = recorder.estimator();
    const Shading shading = shade<features>(scene, params, sampler, bounce, hit, path, estimator);
    const float fourth = recorder.note_vertex(estimator, shading, before, hit, bounce, slot);
    if (bounce == 0) {
        samples[slot] = {shading.emitted, fourth};
    } else if (largest(shading.emitted) > 0 || fourth != 0) {
        add_light(samples + slot, shading.emitted, fourth);
    }
    return shading;
}

template <KernelFeatures features, class Recorder>
__global__ void __launch_bounds__(kShadeThreads<features>, kShadeBlocks<features>)
    shade_paths(SceneView scene, RenderParams params, Wave wave, ShadingQueue queue,
                PathQueue arriving, PathQueue leaving, WaveMemory memory, uint32_t bounce,
                Recorder recorder) {
    const uint32_t count = *queue.count;
    constexpr uint32_t kSize = kShadeThreads<features>;
    for (uint32_t first = blockIdx.x * kSize; first < count; first += gridDim.x * kSize) {
        uint32_t slot = 0;
        Path path{};
        Shading shading{};
        if (const uint32_t own = first + threadIdx.x; own < count) {
            const uint32_t index = queue.indices != nullptr ? __ldg(queue.indices + own) : own;
            path = load<features>(arriving, bounce, index, slot);
            shading = shade_and_record<features>(scene, params, wave.sampler_of(params, slot),
                                                 bounce, load_constant(memory.hits + index), path,
                                                 memory.samples, slot, recorder);
        }
        const QueueIndices reserved = reserve<kSize / 32>(memory.counters + bounce + 1,
                                                          shading.continues, shading.has_shadow);
        if (shading.continues) store<features>(leaving, bounce + 1, reserved.path, path, slot);
        if (shading.has_shadow)
            store<features>(memory.shadows, reserved.shadow, shading.shadow, slot);
    }
    recorder.finish();
}

template <KernelFeatures features, class Recorder>
void launch_shade_as(const WaveLaunch& launch, uint32_t bounce, ShadingQueue queue,
                     const Recorder& recorder) {
    const WaveMemory& memory = launch.memory;
    shade_paths<features><<<resident_blocks(launch, kShadeBlocks<features>),
                            kShadeThreads<features>, 0, launch.stream>>>(
        launch.scene, launch.params, launch.wave, queue, memory.paths[bounce % 2],
        memory.paths[1 - bounce % 2], memory, bounce, recorder);
}

// Follows each path from its hit at `first_bounce` to its end, as the CPU does.
template <KernelFeatures features, class Recorder>
__global__ void __launch_bounds__(kThreads, kShadeBlocks<features>)
    finish_paths(const __grid_constant__ SceneView scene, RenderParams params, Wave wave,
                 PathQueue arriving, WaveMemory memory, uint32_t first_bounce, Recorder recorder) {
    BounceCounters& counters = memory.counters[first_bounce];
    unsigned long long rays = 0;
    uint32_t bounce = 0;
    uint32_t slot = 0;
    Path path{};
    Hit hit{};
    for (bool continues = false;; ++bounce) {
        if (!continues) {
            // The paths are not sorted, so this counter is free to count those that were taken.
            const uint32_t index = atomicAdd(counters.hits_of_class, 1);
            if (index >= counters.paths) break;
            bounce = first_bounce;
            path = load<features>(arriving, bounce, index, slot);
            hit = load_constant(memory.hits + index);
        }
        const Sampler sampler = wave.sampler_of(params, slot);
        const Shading shading = shade_and_record<features>(scene, params, sampler, bounce, hit,
                                                           path, memory.samples, slot, recorder);
        if (shading.has_shadow) {
            const Visibility light =
                visibility_of<features>(scene, sampler, bounce, params.bounces, shading.shadow);
            if (light.is_lit)
                add_light(memory.samples + slot, shading.shadow.radiance * light.factor);
        }
        continues = shading.continues;
        if (continues) hit = next_hit<features>(scene, sampler, bounce + 1, path);
        rays += shading.has_shadow + continues;
    }
    if (rays > 0) atomicAdd(memory.rays, rays);
    recorder.finish();
}

template <KernelFeatures features, class Recorder>
void launch_finish_as(const WaveLaunch& launch, uint32_t bounce, const Recorder& recorder) {
    finish_paths<features>
        <<<resident_blocks(launch, kShadeBlocks<feature::all>), kThreads, 0, launch.stream>>>(
            launch.scene, launch.params, launch.wave, launch.memory.paths[bounce % 2],
            launch.memory, bounce, recorder);
}

template <class Recorder>
void launch_finish_with(const WaveLaunch& launch, uint32_t bounce, const Recorder& recorder) {
    uses(launch.scene.features, feature::of_interiors)
        ? launch_finish_as<feature::all>(launch, bounce, recorder)
        : launch_finish_as<feature::all_but_interiors>(launch, bounce, recorder);
}

// These two shade images with feature::motion.
void launch_shade_moving(const WaveLaunch& launch, uint32_t bounce, uint32_t shading_class,
                         ShadingQueue queue);
void launch_finish_moving(const WaveLaunch& launch, uint32_t bounce);

}  // namespace raymill
