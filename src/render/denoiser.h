#pragma once

#include <memory>
#include <mutex>
#include <span>

#include "image/pass_image.h"
#include "kernels/integrator/scene_view.h"

namespace raymill {

// Open Image Denoise 2, on the CPU. It is optional, and so is looked for only when one of these is
// made: the same program runs on nodes that have it and on nodes that do not.
class Denoiser {
  public:
    // Throws an InputError that says how to get the library.
    Denoiser();
    Denoiser(const Denoiser&) = delete;
    Denoiser& operator=(const Denoiser&) = delete;
    ~Denoiser();

    // Returns the colour without its noise, as an image in each format. The inputs are 32-bit
    // floats, in four, three and three channels. Any thread may call this; calls take turns, and
    // each uses all cores.
    std::vector<PassImage> denoise(const PassImage& color, const PassImage& albedo,
                                   const PassImage& normal, const DisplayTransform& display,
                                   std::span<const PassFormat> formats);

  private:
    struct Library;

    std::vector<float> filter(const PassImage& color, const PassImage& albedo,
                              const PassImage& normal);

    std::unique_ptr<Library> library_;
    std::mutex mutex_;
};

}  // namespace raymill
