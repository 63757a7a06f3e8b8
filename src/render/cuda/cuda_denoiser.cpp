#include "render/cuda/cuda_denoiser.h"

#include "base/profile_range.h"
#include "kernels/cuda/denoising.h"

namespace raymill {
namespace {

constexpr std::size_t kDenoiserSlots = 3;

}  // namespace

CudaDenoiser::CudaDenoiser(int ordinal, GpuBudget& budget)
    : library_memory_(budget, OidnFilter::kGpuBytes),
      filter_(ordinal, stream_.get()),
      arrays_(budget) {
    while (slots_.size() < kDenoiserSlots) slots_.push_back({CudaBuffer(budget)});
}

std::array<void*, 3> CudaDenoiser::start_frame(uint32_t width, uint32_t height) {
    const std::size_t pixels = std::size_t{width} * height;
    if (width != image_.width || height != image_.height) wait();
    FrameSlot& slot = slots_[frames_ % slots_.size()];
    slot.denoised.wait();
    arrays_.reserve<char>(pixels * (sizeof(PixelPlace) + 4 * sizeof(Vec3)));
    slot.inputs.reserve<char>(pixels * (sizeof(Vec4) + 2 * sizeof(Vec3)));
    Vec4* color = slot.inputs.data<Vec4>();
    auto* albedo = reinterpret_cast<Vec3*>(color + pixels);
    image_ = {width, height, color, albedo, albedo + pixels};
    return {color, albedo, albedo + pixels};
}

const CudaStream& CudaDenoiser::denoise(const CudaStream& rendered, const PassBuffers& outputs) {
    const ProfileRange range("denoise");
    const FrameSlot& slot = slots_[frames_++ % slots_.size()];
    slot.rendered.record(rendered.get());
    slot.rendered.stream_wait(stream_.get());

    const std::size_t pixels = image_.pixel_count();
    auto* nearest = arrays_.data<PixelPlace>();
    auto* color = reinterpret_cast<Vec3*>(nearest + pixels);
    const DenoiserArrays arrays{nearest, color, color + pixels, color + 2 * pixels,
                                color + 3 * pixels};
    launch_denoiser_inputs(stream_.get(), image_, arrays);
    filter_.run(arrays, image_.width, image_.height);
    launch_denoised_passes(stream_.get(), image_, arrays.denoised, outputs);
    slot.denoised.record(stream_.get());
    return stream_;
}

void CudaDenoiser::release() {
    for (FrameSlot& slot : slots_) slot.inputs.release();
    arrays_.release();
}

}  // namespace raymill
