#pragma once

#include <mutex>
#include <span>
#include <string>

#include "image/pass_image.h"
#include "render/oidn_filter.h"

namespace raymill {

// Denoises on the CPU. Making one throws an InputError if the library is missing.
class Denoiser {
  public:
    // Returns the colour without its noise, as an image in each format. Any thread may call this;
    // calls take turns, and each uses all cores.
    std::vector<PassImage> denoise(const NoisyImage& image, const DisplayTransform& display,
                                   std::span<const PassFormat> formats);

  private:
    OidnFilter filter_;
    std::mutex mutex_;
};

// Words the reason that a GPU's Renderer gives for having no denoiser.
std::string cpu_denoiser_notice(const std::string& reason);

// The images are those of kDenoiserInputs.
NoisyImage noisy_image_of(const PassImage& color, const PassImage& albedo, const PassImage& normal);

}  // namespace raymill
