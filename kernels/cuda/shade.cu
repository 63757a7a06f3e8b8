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

// Later bounces have too few paths to be worth a launch for each class.
constexpr uint32_t kBouncesByClass = 3;

template <uint32_t shading_class = 0>
void launch_class(const WaveLaunch& launch, uint32_t bounce, uint32_t wanted, ShadingQueue queue) {
    if constexpr (shading_class + 1 < kShadingClasses) {
        if (wanted > shading_class)
            return launch_class<shading_class + 1>(launch, bounce, wanted, queue);
    }
    constexpr KernelFeatures kOwn = features_of_class(shading_class);
    if (uses(launch.scene.features, feature::of_interiors)) {
        launch_shade_as<kOwn | feature::of_lighting | feature::of_interiors>(launch, bounce, queue,
                                                                             ImageRecorder{});
    } else if (uses(launch.scene.features, feature::of_lighting)) {
        launch_shade_as<kOwn | feature::of_lighting>(launch, bounce, queue, ImageRecorder{});
    } else {
        launch_shade_as<kOwn>(launch, bounce, queue, ImageRecorder{});
    }
}

}  // namespace

// Kernels round differently, so which one shades a vertex depends only on the scene and the bounce.
void launch_shade(const WaveLaunch& launch, uint32_t bounce) {
    const uint32_t highest = class_covering(launch.scene.features);
    const uint32_t classes =
        bounce < kBouncesByClass ? launch.scene.shading_classes : 1u << highest;
    if (count_bits(classes) <= 1 && !pays_to_sort(launch.scene, bounce))
        return launch_class(launch, bounce, highest, all_paths(launch, bounce));
    launch_sort(launch, bounce, count_bits(classes) > 1 ? 0 : highest, ImageRecorder{});
    for (uint32_t each = 0; each <= highest; ++each) {
        if ((classes >> each & 1) != 0)
            launch_class(launch, bounce, each, sorted_hits(launch, bounce, each));
    }
}

void launch_finish(const WaveLaunch& launch, uint32_t bounce) {
    launch_finish_with(launch, bounce, ImageRecorder{});
}

}  // namespace raymill
