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

    // The colour without its noise, as a plane of each kind. The inputs are singles, in four, three
    // and three channels. Any thread may call this; calls take turns, and each uses all cores.
    std::vector<PassImage> denoise(const PassImage& color, const PassImage& albedo,
                                   const PassImage& normal, const RenderParams& params,
                                   std::span<const PassFormat> kinds);

  private:
    struct Library;

    std::vector<float> filter(const PassImage& color, const PassImage& albedo,
                              const PassImage& normal);

    std::unique_ptr<Library> library_;
    std::mutex mutex_;
};

}  // namespace raymill
