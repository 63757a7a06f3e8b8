#pragma once

#include "kernels/integrator/scene_view.h"

namespace raymill {

// A wave is a range of pixels times a range of samples. A path's slot is pixel * sample_count +
// sample, both counted within the wave, so a warp starts with coherent rays.
struct Wave {
    uint32_t first_pixel, pixel_count;
    uint32_t first_sample, sample_count;

    RM_FUNCTION uint32_t paths() const { return pixel_count * sample_count; }
    RM_FUNCTION uint32_t pixel_of(uint32_t slot) const { return first_pixel + slot / sample_count; }
    RM_FUNCTION uint32_t sample_of(uint32_t slot) const {
        return first_sample + slot % sample_count;
    }

    RM_FUNCTION Sampler sampler_of(const Noise& noise, uint32_t slot) const {
        return noise.sampler(pixel_of(slot), sample_of(slot));
    }
};

}  // namespace raymill
