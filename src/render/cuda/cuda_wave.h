// What the waves of images and of gradients have in common on the host.
#pragma once

#include "kernels/cuda/gradients.h"
#include "render/cuda/cuda_resources.h"

namespace raymill {

// The arrays that only some waves have.
struct WaveNeeds {
    bool histories = false;
    bool first_scatterings = false;

    // Returns the number of 16-byte words for each path, in all of the wave's arrays.
    std::size_t words() const {
        return kWaveArrays + ((histories ? sizeof(PathHistory) : 0) +
                              (first_scatterings ? sizeof(FirstScattering) : 0)) /
                                 sizeof(Vec4);
    }
};

// Places the arrays of a wave one after another, each with `stride` entries.
WaveMemory lay_out_wave(Vec4* memory, std::size_t stride, const WaveNeeds& needs);

// Follows the paths onward from the hits of the camera rays. With `replay`, this is the first pass
// of path replay.
void follow_paths(const WaveLaunch& launch, const ReplayView* replay = nullptr);

}  // namespace raymill
