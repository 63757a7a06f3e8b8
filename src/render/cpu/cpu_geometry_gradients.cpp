#include "render/cpu/cpu_geometry_gradients.h"

#include "base/parallel.h"
#include "kernels/gradient/edge_terms.h"

namespace raymill {

GeometryKernels cpu_geometry_kernels(DeviceArrays& arrays, const std::atomic<bool>& stop) {
    constexpr uint32_t kSamplesPerTask = 1024;
    const auto add_samples = [&stop](const GeometryLaunch& launch) {
        with_geometry_kernel(
            launch.scene, launch.term, [&]<KernelFeatures features, GeometryTerm term>() {
                parallel_for((launch.count - 1) / kSamplesPerTask + 1, [&](std::size_t task) {
                    const GeometrySums sums{launch.scene, launch.view,
                                            static_cast<uint32_t>(task % kFrameCopies)};
                    const std::size_t end =
                        std::min<std::size_t>((task + 1) * kSamplesPerTask, launch.count);
                    for (std::size_t i = task * kSamplesPerTask; i < end && !stop; ++i)
                        add_geometry_sample<features, term>(sums, launch.params, launch.first + i);
                });
            });
    };
    const auto flush = [](const GeometryRows& rows) {
        parallel_for_each(rows.count,
                          [&](std::size_t row) { rows.flush(static_cast<uint32_t>(row)); });
    };
    return {arrays, add_samples, flush, 1u << 22};
}

}  // namespace raymill
