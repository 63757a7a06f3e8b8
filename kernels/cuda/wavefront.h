// The GPU's driver of the path stages (Laine, Karras and Aila 2013): one kernel a stage, joined by
// compacted queues. Queue lengths stay on the device, so the host launches a wave without waiting.
//
// The order within a queue varies from run to run. Results do not, because each path adds its
// light to a slot of its own, and slots are summed in sample order.
#pragma once

#include "kernels/film/film.h"
#include "kernels/integrator/features.h"
#include "kernels/integrator/scene_view.h"

struct CUstream_st;

namespace raymill {

// A block of pixels times a block of samples. Slot = pixel * sample_count + sample, both counted
// within the block, so a warp starts with rays that are nearly the same.
struct Wave {
    uint32_t first_pixel, pixel_count;
    uint32_t first_sample, sample_count;

    RM_FUNCTION uint32_t paths() const { return pixel_count * sample_count; }
    RM_FUNCTION uint32_t pixel_of(uint32_t slot) const { return first_pixel + slot / sample_count; }

    RM_FUNCTION Sampler sampler_of(uint64_t noise_key, uint32_t slot) const {
        return {noise_key, pixel_of(slot), first_sample + slot % sample_count};
    }
};

// A vector with an integer beside it, so that both move in one 16-byte access.
struct alignas(16) TaggedVec3 {
    Vec3 xyz;
    uint32_t tag;
};

struct PathQueue {
    TaggedVec3* origins;      // with the slot
    Vec4* directions;         // with the pdf
    TaggedVec3* throughputs;  // with the medium
};

struct ShadowQueue {
    Vec4* origins;  // with t_max
    Vec4* directions;
    TaggedVec3* radiances;  // with the slot
};

// One for each bounce, and one beyond; zero when a wave starts.
struct alignas(16) BounceCounters {
    uint32_t paths;    // queued for this bounce
    uint32_t shadows;  // queued by the bounce before; one 64-bit atomic adds to both
    uint32_t paths_taken;
    uint32_t shadows_taken;
};

struct WaveMemory {
    PathQueue paths[2];  // bounces read one and fill the other in turn
    ShadowQueue shadows;
    Hit* hits;
    Vec4* samples;  // by slot: radiance and coverage
    BounceCounters* counters;
    unsigned long long* rays;  // counts those that are not the camera's
};

// The arrays above that have an entry for each path; every entry is 16 bytes.
constexpr uint32_t kWaveArrays = 11;

// What the kernels of one wave share.
struct WaveLaunch {
    CUstream_st* stream;
    uint32_t multiprocessors;
    const SceneView& scene;
    const RenderParams& params;
    const WaveMemory& memory;
    const PassBuffers& buffers;
    Wave wave;
};

// Queues the camera rays that meet something for bounce 0, with their hits.
void launch_camera(const WaveLaunch& launch);

// Finds the hits of the paths queued for a later `bounce`, and credits the clear shadow rays of the
// one before.
void launch_trace(const WaveLaunch& launch, uint32_t bounce);

void launch_shade(const WaveLaunch& launch, uint32_t bounce);

// Each adds the wave's samples to `sums`, and paints the pixels that it completes. Features are
// taken between the camera and the first shading.
void launch_film(const WaveLaunch& launch, PixelSum* sums);
void launch_features(const WaveLaunch& launch, FeatureSum* sums);

// Paints the labels of a whole frame.
void launch_labels(CUstream_st* stream, const SceneView& scene, const RenderParams& params,
                   const PassBuffers& buffers);

}  // namespace raymill
