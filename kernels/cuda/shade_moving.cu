// Shades the paths of images in which something moves while the shutter is open.
#include "kernels/cuda/shade.h"

namespace raymill {

void launch_shade_moving(const WaveLaunch& launch, uint32_t bounce, uint32_t shading_class,
                         ShadingQueue queue) {
    constexpr KernelFeatures kShared = feature::of_lighting | feature::motion;
    const KernelFeatures needed =
        features_of_class(shading_class) | (launch.scene.features & feature::of_interiors);
    with_variant<features_of_class(0) | kShared, features_of_class(1) | kShared,
                 features_of_class(2) | kShared, features_of_class(3) | kShared,
                 features_of_class(2) | kShared | feature::of_interiors, kAllMoving>(
        needed, [&]<KernelFeatures features>() {
            launch_shade_as<features>(launch, bounce, queue, ImageRecorder{});
        });
}

void launch_finish_moving(const WaveLaunch& launch, uint32_t bounce) {
    launch_finish_as<kAllMoving>(launch, bounce, ImageRecorder{});
}

}  // namespace raymill
