// The wavefront path tracer for the GPU (Laine, Karras and Aila 2013). Each stage of a path is one
// kernel, and compacted queues connect the stages. Queue lengths stay on the device, so the host
// launches a wave without waiting.
//
// The order within a queue varies from run to run. Results do not, because each path adds its
// light to a slot of its own, and slots are summed in sample order.
#pragma once

#include "kernels/film/amodal_tile.h"
#include "kernels/integrator/light_passes.h"
#include "kernels/integrator/wave.h"

struct CUstream_st;

namespace raymill {

// A vector with an integer beside it, so that both move in one 16-byte access.
struct alignas(16) TaggedVec3 {
    Vec3 xyz;
    uint32_t tag;
};

struct PathQueue {
    TaggedVec3* origins;      // tag: the path's slot
    Vec4* directions;         // w: the pdf
    TaggedVec3* throughputs;  // tag: the medium

    // This is by slot, so both queues share it. It is null without feature::of_interiors.
    PathHistory* histories;
};

struct ShadowQueue {
    Vec4* origins;          // w: t_max
    Vec4* directions;       // w: ShadowRay::mis_weight
    TaggedVec3* radiances;  // tag: the path's slot
};

// Few paths last longer than this, so one kernel finishes them. The host thus launches a wave
// without asking when its last path has ended.
constexpr uint32_t kWavefrontBounces = 12;

// A wave has one set of counters for each of those bounces, and one more. All are zero when the
// wave starts.
struct alignas(16) BounceCounters {
    uint32_t paths;  // Number of paths queued for this bounce.
    // Number of shadow rays that the previous bounce queued. One 64-bit atomic adds to both `paths`
    // and `shadows`.
    uint32_t shadows;
    uint32_t paths_taken;
    uint32_t shadows_taken;
    uint32_t hits_of_class[kShadingClasses];
    uint32_t shadows_at_panes;  // They are listed in WaveMemory::sorted.
};

struct WaveMemory {
    PathQueue paths[2];  // Each bounce reads one queue and fills the other.
    ShadowQueue shadows;
    Hit* hits;
    uint32_t* sorted;  // for each shading class, a queue of indices into `hits`
    Vec4* samples;     // by slot: radiance and coverage
    BounceCounters* counters;
    unsigned long long* rays;  // Counts the traced rays, except camera rays.

    // This is by slot, and null without the light passes. `samples` then leaves out the first
    // vertex.
    FirstScattering* first_scatterings;
};

// The number of arrays in WaveMemory that every wave has, with an entry of 16 bytes for each path.
constexpr uint32_t kWaveArrays = 12;
static_assert(kShadingClasses * sizeof(uint32_t) <= sizeof(Vec4));

// The arguments that all kernels of one wave share.
struct WaveLaunch {
    CUstream_st* stream;
    uint32_t multiprocessors;
    const SceneView& scene;
    const RenderParams& params;
    const WaveMemory& memory;
    const PassBuffers& buffers;
    Wave wave;
};

// Loads one kernel onto the current GPU, and returns the cudaError_t of that. All kernels are built
// for the same architectures.
int probe_kernels();

// Traces the camera rays. Those that hit a surface are queued for bounce 0, with their hits.
void launch_camera(const WaveLaunch& launch);

// Finds the hits of the paths queued for `bounce`, which is at least 1. Also traces the shadow rays
// of the previous bounce, and adds the light of the unoccluded ones. Each of those adds `mark` to
// its sample's fourth value.
void launch_trace(const WaveLaunch& launch, uint32_t bounce, float mark = 0);

// With feature::panes, this follows launch_trace, and takes over the shadow rays that met a pane.
void launch_pane_shadows(const WaveLaunch& launch, uint32_t bounce, float mark);

void launch_shade(const WaveLaunch& launch, uint32_t bounce);

// For the light passes, these take the places of launch_shade at bounce 0, and of launch_film.
void launch_split(const WaveLaunch& launch);
void launch_split_film(const WaveLaunch& launch, LightPassSum* sums);

// Takes the place of launch_shade and all that would follow it, up to launch_film.
void launch_finish(const WaveLaunch& launch, uint32_t bounce);

// Both functions add the wave's samples to `sums`, and write the pixels that the wave completes to
// the pass buffers. Call launch_features after launch_camera and before the first launch_shade.
void launch_film(const WaveLaunch& launch, PixelSum* sums);
void launch_features(const WaveLaunch& launch, FeatureSum* sums);

// Writes the label passes of all the pixels.
void launch_labels(CUstream_st* stream, const SceneView& scene, const RenderParams& params,
                   const PassBuffers& buffers);

// `params` must have one view, and `masks` at least one word.
void launch_amodal(CUstream_st* stream, const SceneView& scene, const RenderParams& params,
                   const AmodalView& masks);

}  // namespace raymill
