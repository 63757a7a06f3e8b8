// Stand-ins for the kernels. They check that what they are given is on the current GPU, and trace
// the wave's paths on the CPU. A mesh whose metallic is 0.125 faults the GPU, and 0.375 hangs it.
#include <bit>
#include <cstdlib>
#include <initializer_list>
#include <string>

#include "fake_cuda/runtime.h"
#include "kernels/cuda/wavefront.h"
#include "kernels/integrator/labels.h"
#include "kernels/integrator/megakernel.h"

namespace raymill {
namespace {

void check_arguments(CUstream_st* stream, const SceneView& scene, const PassBuffers& buffers) {
    for (const void* memory : std::initializer_list<const void*>{
             stream, scene.geometry.top_nodes, scene.geometry.instances, scene.labels,
             scene.materials.bases, scene.materials.textures, scene.materials.albedo_tables,
             scene.lights.lights, scene.lights.cdf, scene.lights.emitter_densities,
             scene.lights.environment.texels})
        fake::require_own(memory);
    if (scene.materials.textures != nullptr)
        fake::require_own(std::bit_cast<const void*>(scene.materials.textures[0].object));
    for (uint32_t i = 0; i < buffers.count; ++i) fake::require_own(buffers.each[i].values);
    for (uint32_t i = 0; i < scene.geometry.instance_count; ++i) {
        const Instance& instance = scene.geometry.instances[i];
        fake::require_own(instance.entry.nodes);
        fake::require_own(instance.entry.triangles);
        fake::require_own(instance.materials);
        fake::require_own(instance.labels);
        const float metallic = scene.materials.bases[material_of(instance, 0)].metallic;
        if (metallic == 0.125f) fake::fault();
        if (metallic == 0.375f) fake::hang();
    }
}

void check_launch(const WaveLaunch& launch) {
    check_arguments(launch.stream, launch.scene, launch.buffers);
    fake::require_own(launch.memory.samples,
                      sizeof(Vec4) * launch.wave.pixel_count * launch.wave.sample_count);
    fake::require_own(launch.memory.counters);
    fake::require_own(launch.memory.rays);
}

// Calls `add` with each sample of each pixel, and `write_pass` with the pixels that the wave
// completes.
template <class Sum, class Add, class Write>
void accumulate(const WaveLaunch& launch, Sum* sums, const Add& add, const Write& write_pass) {
    check_launch(launch);
    const Wave wave = launch.wave;
    if (wave.sample_count < launch.params.samples)
        fake::require_own(sums, sizeof(Sum) * wave.pixel_count);
    for (uint32_t i = 0; i < wave.pixel_count; ++i) {
        Sum total = wave.first_sample > 0 ? sums[i] : Sum{};
        for (uint32_t k = 0; k < wave.sample_count; ++k)
            add(total, wave.first_pixel + i, wave.first_sample + k);
        if (wave.first_sample + wave.sample_count < launch.params.samples) {
            sums[i] = total;
        } else {
            write_pass(total, wave.first_pixel + i);
        }
    }
}

}  // namespace

int probe_kernels() {
    const char* error = std::getenv("FAKE_CUDA_LOAD_ERROR");
    return error != nullptr ? std::stoi(error) : 0;
}

void launch_camera(const WaveLaunch& launch) { check_launch(launch); }

void launch_trace(const WaveLaunch& launch, uint32_t /*bounce*/) { check_launch(launch); }
void launch_shade(const WaveLaunch& launch, uint32_t /*bounce*/) { check_launch(launch); }

void launch_film(const WaveLaunch& launch, PixelSum* sums) {
    uint64_t rays = 0;
    accumulate(
        launch, sums,
        [&](PixelSum& total, uint32_t pixel, uint32_t sample) {
            add_sample(total, trace_path(launch.scene, launch.params, pixel, sample, rays),
                       launch.params.clamp);
        },
        [&](const PixelSum& total, uint32_t pixel) {
            write_pass<PassType::color>(
                launch.buffers, pixel,
                resolve(total, launch.params, launch.scene.lights.environment, pixel));
        });
    *launch.memory.rays += rays - launch.wave.paths();
}

void launch_features(const WaveLaunch& launch, FeatureSum* sums) {
    uint64_t rays = 0;
    accumulate(
        launch, sums,
        [&](FeatureSum& total, uint32_t pixel, uint32_t sample) {
            trace_path(launch.scene, launch.params, pixel, sample, rays, &total);
        },
        [&](const FeatureSum& total, uint32_t pixel) {
            write_features(launch.buffers, pixel, total, launch.params.samples);
        });
}

void launch_labels(CUstream_st* stream, const SceneView& scene, const RenderParams& params,
                   const PassBuffers& buffers) {
    check_arguments(stream, scene, buffers);
    for (uint32_t pixel = 0; pixel < params.width * params.height; ++pixel)
        write_labels(buffers, pixel, trace_labels(scene, params, pixel));
}

}  // namespace raymill
