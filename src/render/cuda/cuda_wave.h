// What the waves of images and of gradients have in common on the host.
#pragma once

#include "kernels/cuda/gradients.h"
#include "render/cuda/cuda_resources.h"

namespace raymill {

// Places the kWaveArrays arrays of a wave one after another, each with `stride` entries.
WaveMemory lay_out_wave(Vec4* memory, std::size_t stride);

// Follows the paths onward from the hits of the camera rays. With `replay`, this is the first pass
// of path replay.
void follow_paths(const WaveLaunch& launch, const ReplayView* replay = nullptr);

}  // namespace raymill
