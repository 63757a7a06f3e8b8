// Shades the paths of images.
#include "kernels/cuda/shade.h"

namespace raymill {
namespace {

// Later bounces have too few paths to be worth a launch for each class.
constexpr uint32_t kBouncesByClass = 3;

template <uint32_t shading_class = 0>
void launch_class(const WaveLaunch& launch, uint32_t bounce, uint32_t wanted, ShadingQueue queue) {
    if (has_motion(launch)) return launch_shade_moving(launch, bounce, wanted, queue);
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
    has_motion(launch) ? launch_finish_moving(launch, bounce)
                       : launch_finish_with(launch, bounce, ImageRecorder{});
}

}  // namespace raymill
