// Shades the paths of the first pass of path replay, like record_path on the CPU.
#include "kernels/cuda/gradients.h"
#include "kernels/cuda/shade.h"

namespace raymill {
namespace {

struct TapeRecorder {
    ReplayView replay;
    float brightest;

    __device__ GradientEstimator estimator() const { return GradientEstimator(replay.materials); }

    __device__ void note_miss(Vec3 light, Vec3 throughput) {
        brightest = maximum(incident_light(light, throughput), brightest);
    }

    __device__ float note_vertex(const GradientEstimator& vertex, const Shading& shading,
                                 Vec3 before, const Hit& hit, uint32_t bounce, uint32_t slot) {
        brightest = maximum(vertex.brightest(shading, before), brightest);
        if (hit.instance == kNoInstance || bounce >= kTapedVertices) return 0;
        replay.taped(bounce, slot) = hit;
        return static_cast<float>(hit_mark(bounce));
    }

    // The bits of floats that are not negative are in the same order as the floats.
    __device__ void finish() {
        for (uint32_t offset = 16; offset > 0; offset /= 2)
            brightest = maximum(__shfl_xor_sync(kWholeWarp, brightest, offset), brightest);
        if (threadIdx.x % 32 == 0 && brightest > 0)
            atomic_raise(replay.brightest, __float_as_uint(brightest));
    }
};

}  // namespace

void launch_record(const WaveLaunch& launch, const ReplayView& replay, uint32_t bounce) {
    const TapeRecorder recorder{replay, 0};
    ShadingQueue queue = all_paths(launch, bounce);
    if (pays_to_sort(launch.scene, bounce)) {
        launch_sort(launch, bounce, kShadingClasses - 1, recorder);
        queue = sorted_hits(launch, bounce, kShadingClasses - 1);
    }
    with_gradient_variant(launch.scene, [&]<KernelFeatures features>() {
        launch_shade_as<features>(launch, bounce, queue, recorder);
    });
}

void launch_finish(const WaveLaunch& launch, const ReplayView& replay, uint32_t bounce) {
    static_assert(kWavefrontBounces >= kTapedVertices, "this kernel marks no unoccluded light");
    launch_finish_with(launch, bounce, TapeRecorder{replay, 0});
}

}  // namespace raymill
