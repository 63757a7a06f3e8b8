#pragma once

#include <algorithm>

#include "kernels/integrator/wave.h"

namespace raymill {

// Cuts a frame into waves of at most `capacity` paths, all of about the same size.
class WavePlan {
  public:
    WavePlan(uint32_t pixels, uint32_t samples, uint32_t capacity)
        : pixels_(pixels), samples_(samples) {
        // Many pixels keep the film's kernel busy, and 128 samples of each keep a block together.
        const uint32_t most_samples = std::max(capacity / pixels, std::min(128u, capacity));
        wave_samples_ = even_share(samples, most_samples);
        wave_pixels_ = even_share(pixels, capacity / wave_samples_);
    }

    uint32_t most_pixels() const { return wave_pixels_; }
    uint32_t most_paths() const { return wave_pixels_ * wave_samples_; }

    Wave first() const { return starting_at(0, 0); }

    // All samples of a block of pixels come before the next block. After the last wave comes one
    // without pixels.
    Wave after(const Wave& wave) const {
        const uint32_t sample = wave.first_sample + wave.sample_count;
        return sample < samples_ ? starting_at(wave.first_pixel, sample)
                                 : starting_at(wave.first_pixel + wave.pixel_count, 0);
    }

  private:
    static uint32_t even_share(uint32_t total, uint32_t most) {
        const uint32_t parts = (total - 1) / most + 1;
        return (total - 1) / parts + 1;
    }

    Wave starting_at(uint32_t pixel, uint32_t sample) const {
        return {pixel, std::min(wave_pixels_, pixels_ - pixel), sample,
                std::min(wave_samples_, samples_ - sample)};
    }

    uint32_t pixels_;
    uint32_t samples_;
    uint32_t wave_pixels_;
    uint32_t wave_samples_;
};

}  // namespace raymill
