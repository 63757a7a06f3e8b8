// Every sum here is taken in a fixed order, so the results repeat bit for bit.
#include "kernels/cuda/arrays.h"
#include "kernels/cuda/queues.h"

namespace raymill {
namespace {

__global__ void convert_rows(FloatRows rows, RowSummary* summaries) {
    // RowSummary has initializers, which shared memory cannot have.
    __shared__ __align__(8) char memory[kThreads * sizeof(RowSummary)];
    RowSummary* partial = reinterpret_cast<RowSummary*>(memory);
    RowSummary own;
    for (uint64_t row = blockIdx.x * kThreads + threadIdx.x; row < rows.count;
         row += kRowSummaries * kThreads)
        convert_row(rows, row, own);
    partial[threadIdx.x] = own;
    for (uint32_t half = kThreads / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half) partial[threadIdx.x].merge(partial[threadIdx.x + half]);
    }
    if (threadIdx.x == 0) summaries[blockIdx.x] = partial[0];
}

// A block takes one row, and each thread a run of its cells.
__global__ void weigh_cells(Environment map, double* row_sums, uint32_t* cdfs, uint32_t* guides) {
    __shared__ double runs[kThreads];
    const uint32_t row = blockIdx.x;
    const uint32_t length = (map.width + kThreads - 1) / kThreads;
    const uint32_t first = min(threadIdx.x * length, map.width);
    const uint32_t last = min(first + length, map.width);
    double within = 0;
    for (uint32_t x = first; x < last; ++x) within += cell_weight(map, x, row);
    runs[threadIdx.x] = within;
    __syncthreads();
    double before = 0;
    double total = 0;
    for (uint32_t i = 0; i < kThreads; total += runs[i++]) {
        if (i == threadIdx.x) before = total;
    }
    if (threadIdx.x == 0) row_sums[row] = total;
    if (cdfs == nullptr) return;

    uint32_t* cdf = cdfs + static_cast<uint64_t>(row) * map.width;
    within = 0;
    for (uint32_t x = first; x < last; within += cell_weight(map, x++, row))
        cdf[x] = cdf_entry(x, map.width, before + within, total);
    __syncthreads();
    for (uint32_t x = threadIdx.x; x < map.width; x += kThreads) {
        guides[static_cast<uint64_t>(row) * map.width + x] =
            sample_discrete(cdf, map.width, start_of_part(x, map.width)).index;
    }
}

__global__ void store_probabilities(Environment map, Vec4* texels) {
    const uint32_t cell = blockIdx.x * kThreads + threadIdx.x;
    if (cell / map.width <= map.height)
        texels[cell].w = cell_probability(map, cell % map.width, cell / map.width);
}

__global__ void find_boxes(InstanceImages images, ObjectBox* boxes) {
    const uint64_t span = static_cast<uint64_t>(blockIdx.x) * kThreads + threadIdx.x;
    if (span < span_count(images)) add_span(images, span, boxes);
}

}  // namespace

void launch_convert(CUstream_st* stream, const FloatRows& rows, RowSummary* summaries) {
    convert_rows<<<kRowSummaries, kThreads, 0, stream>>>(rows, summaries);
}

void launch_weigh_cells(CUstream_st* stream, const Environment& map, double* row_sums,
                        uint32_t* cdfs, uint32_t* guides) {
    weigh_cells<<<map.height + 1, kThreads, 0, stream>>>(map, row_sums, cdfs, guides);
}

void launch_cell_probabilities(CUstream_st* stream, const Environment& map, Vec4* texels) {
    store_probabilities<<<blocks_for(map.width * (map.height + 1)), kThreads, 0, stream>>>(map,
                                                                                           texels);
}

void launch_object_boxes(CUstream_st* stream, const InstanceImages& images, ObjectBox* boxes) {
    find_boxes<<<static_cast<uint32_t>(span_count(images) / kThreads + 1), kThreads, 0, stream>>>(
        images, boxes);
}

}  // namespace raymill
