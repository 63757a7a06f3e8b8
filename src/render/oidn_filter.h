#pragma once

#include <array>
#include <memory>
#include <tuple>

#include "kernels/film/denoising.h"

namespace raymill {

// The passes of a NoisyImage, in its order.
constexpr std::array<PassFormat, 3> kDenoiserInputs = {
    {{PassType::color, SampleType::single, 4},
     {PassType::albedo, SampleType::single, 3},
     {PassType::normal_filtered, SampleType::single, 3}}};

// Open Image Denoise 2's filter for path-traced images. The library is optional, and so is looked
// for only when one of these is made: the same program runs on nodes that have it and on nodes that
// do not.
//
// The constructors throw an InputError that says how to get the library, or a RunError if it lacks
// the device.
class OidnFilter {
  public:
    // On a GPU, the library keeps its own memory to about this.
    static constexpr std::size_t kGpuBytes = 512 << 20;

    // Runs on all allowed cores.
    OidnFilter();

    // Runs in a cudaStream_t of that GPU.
    OidnFilter(int ordinal, void* stream);

    // Fills `arrays.denoised`. On a GPU, this only starts the work. The four images must follow
    // each other in memory.
    void run(const DenoiserArrays& arrays, std::uint32_t width, std::uint32_t height);

  private:
    using Object = std::unique_ptr<void, void (*)(void*)>;

    template <class Result = void, class... Arguments>
    Result call(const char* name, Arguments... arguments) const;

    Object own(void* object, const char* release) const;
    void make_filter();
    void check() const;

    void* library_;
    bool is_on_gpu_ = false;
    Object device_{nullptr, nullptr};
    Object filter_{nullptr, nullptr};
    std::tuple<const Vec3*, std::uint32_t, std::uint32_t> committed_{};
};

}  // namespace raymill
