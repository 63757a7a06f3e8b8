// Shades the paths of images.
#include "kernels/cuda/shade.h"

namespace raymill {
namespace {

struct ImageRecorder {
    __device__ static ImageEstimator estimator() { return {}; }
    __device__ static void note_miss(Vec3, Vec3) {}
    __device__ static void finish() {}

    __device__ static float note_vertex(ImageEstimator, const Shading& shading, Vec3, const Hit&,
                                        uint32_t bounce, uint32_t) {
        return bounce == 0 ? shading.coverage : 0;
    }
};

}  // namespace

void launch_shade(const WaveLaunch& launch, uint32_t bounce) {
    launch_shade_with(launch, bounce, ImageRecorder{});
}

}  // namespace raymill
