// The kernels before and after the denoiser.
#include "kernels/cuda/denoising.h"
#include "kernels/cuda/queues.h"

namespace raymill {
namespace {

// There are few lines, so small blocks spread them over more multiprocessors.
constexpr uint32_t kLinesPerBlock = 8;

__global__ void search_rows(NoisyImage image, PixelPlace* nearest) {
    const uint32_t row = blockIdx.x * kLinesPerBlock + threadIdx.x;
    if (row < image.height) find_nearest_in_row(image, nearest, row);
}

__global__ void search_columns(NoisyImage image, PixelPlace* nearest) {
    const uint32_t column = blockIdx.x * kLinesPerBlock + threadIdx.x;
    if (column < image.width) find_nearest_in_column(image, nearest, column);
}

__global__ void fill_inputs(NoisyImage image, DenoiserArrays arrays) {
    const uint32_t pixel = blockIdx.x * kThreads + threadIdx.x;
    if (pixel < image.pixel_count()) fill_denoiser_input(image, arrays, pixel);
}

__global__ void write_passes(NoisyImage image, const Vec3* denoised,
                             const __grid_constant__ PassBuffers buffers) {
    const uint32_t pixel = blockIdx.x * kThreads + threadIdx.x;
    if (pixel < image.pixel_count()) write_denoised(image, denoised, buffers, pixel);
}

}  // namespace

void launch_denoiser_inputs(CUstream_st* stream, const NoisyImage& image,
                            const DenoiserArrays& arrays) {
    const auto blocks = [](uint32_t lines) { return (lines - 1) / kLinesPerBlock + 1; };
    search_rows<<<blocks(image.height), kLinesPerBlock, 0, stream>>>(image, arrays.nearest);
    search_columns<<<blocks(image.width), kLinesPerBlock, 0, stream>>>(image, arrays.nearest);
    fill_inputs<<<blocks_for(image.pixel_count()), kThreads, 0, stream>>>(image, arrays);
}

void launch_denoised_passes(CUstream_st* stream, const NoisyImage& image, const Vec3* denoised,
                            const PassBuffers& buffers) {
    write_passes<<<blocks_for(image.pixel_count()), kThreads, 0, stream>>>(image, denoised,
                                                                           buffers);
}

}  // namespace raymill
