#include "kernels/cuda/clips.h"
#include "kernels/cuda/queues.h"

namespace raymill {
namespace {

__global__ void pose_elements(const __grid_constant__ Posing work) {
    const uint32_t index = blockIdx.x * kThreads + threadIdx.x;
    if (index < work.node_count && blockIdx.y == 0) work.posed.finished_children[index] = 0;
    pose_element(work, blockIdx.y, index);
}

// A thread starts at each node that has only triangles. The last child of a node to be finished
// goes on with that node (Karras 2012).
__global__ void refit_nodes(const __grid_constant__ Posing work) {
    const auto child_nodes = [&](uint32_t node) {
        return count_bits(work.nodes[node].contents >> 16);
    };
    const auto bounds_of = [&](uint32_t node) {
        const volatile float* own = &work.posed.bounds[node].low.x;
        return Bounds{{own[0], own[1], own[2]}, {own[3], own[4], own[5]}};
    };
    uint32_t node = blockIdx.x * kThreads + threadIdx.x;
    if (node >= work.node_count || child_nodes(node) > 0) return;
    for (;;) {
        refit_node(work, node, bounds_of);
        if (node == 0) return;
        node = work.parents[node];
        __threadfence();
        if (atomicAdd(work.posed.finished_children + node, 1) + 1 < child_nodes(node)) return;
        __threadfence();
    }
}

__global__ void find_flow(const __grid_constant__ SceneView scene, RenderParams params,
                          const __grid_constant__ OtherStep other, PassType pass,
                          const __grid_constant__ PassBuffers buffers) {
    const uint32_t pixel = blockIdx.x * kThreads + threadIdx.x;
    if (pixel >= params.pixel_count()) return;
    const ViewPixel at = view_pixel(params, pixel);
    write_flow(buffers, at.in_buffers, pass, trace_flow(scene, at.params, other, at.pixel));
}

__global__ void find_tracks(const __grid_constant__ SceneView scene, RenderParams params,
                            const Vec4* points, uint32_t count, Vec4* rows) {
    const uint32_t index = blockIdx.x * kThreads + threadIdx.x;
    if (index < count) rows[index] = trace_track(scene, params, points[index]);
}

}  // namespace

void launch_posing(CUstream_st* stream, const Posing& work) {
    pose_elements<<<dim3(blocks_for(work.element_count()), work.key_count), kThreads, 0, stream>>>(
        work);
    refit_nodes<<<blocks_for(work.node_count), kThreads, 0, stream>>>(work);
}

void launch_flow(CUstream_st* stream, const SceneView& scene, const RenderParams& params,
                 const OtherStep& other, PassType pass, const PassBuffers& buffers) {
    find_flow<<<blocks_for(params.pixel_count()), kThreads, 0, stream>>>(scene, params, other, pass,
                                                                         buffers);
}

void launch_tracks(CUstream_st* stream, const SceneView& scene, const RenderParams& params,
                   const Vec4* points, uint32_t count, Vec4* rows) {
    find_tracks<<<blocks_for(count), kThreads, 0, stream>>>(scene, params, points, count, rows);
}

}  // namespace raymill
