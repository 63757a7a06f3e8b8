// The gradients of geometry. A thread takes one sample from start to end.
#include "kernels/cuda/geometry_gradients.h"
#include "kernels/cuda/queues.h"
#include "kernels/gradient/edge_terms.h"

namespace raymill {
namespace {

template <KernelFeatures features, GeometryTerm term>
__global__ void __launch_bounds__(kThreads, 4)
    add_geometry_samples(const __grid_constant__ SceneView scene,
                         const __grid_constant__ RenderParams params,
                         const __grid_constant__ GeometryView view, uint64_t first,
                         uint32_t count) {
    const uint32_t index = blockIdx.x * kThreads + threadIdx.x;
    if (index < count)
        add_geometry_sample<features, term>({scene, view, blockIdx.x % kFrameCopies}, params,
                                            first + index);
}

__global__ void flush_rows(GeometryRows rows) {
    const uint32_t row = blockIdx.x * kThreads + threadIdx.x;
    if (row < rows.count) rows.flush(row);
}

}  // namespace

void launch_geometry_term(CUstream_st* stream, const GeometryLaunch& launch) {
    with_geometry_kernel(
        launch.scene, launch.term, [&]<KernelFeatures features, GeometryTerm term>() {
            add_geometry_samples<features, term><<<blocks_for(launch.count), kThreads, 0, stream>>>(
                launch.scene, launch.params, launch.view, launch.first, launch.count);
        });
}

void launch_flush(CUstream_st* stream, const GeometryRows& rows) {
    flush_rows<<<blocks_for(rows.count), kThreads, 0, stream>>>(rows);
}

}  // namespace raymill
