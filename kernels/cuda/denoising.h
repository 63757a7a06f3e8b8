#pragma once

#include "kernels/film/denoising.h"

struct CUstream_st;

namespace raymill {

void launch_denoiser_inputs(CUstream_st* stream, const NoisyImage& image,
                            const DenoiserArrays& arrays);

void launch_denoised_passes(CUstream_st* stream, const NoisyImage& image, const Vec3* denoised,
                            const PassBuffers& buffers);

}  // namespace raymill
