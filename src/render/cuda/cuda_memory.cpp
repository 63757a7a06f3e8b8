#include "render/cuda/cuda_memory.h"

#include <fmt/core.h>

#include <bit>

namespace raymill {
namespace {

cudaTextureAddressMode address_mode(Wrap wrap) {
    if (wrap == Wrap::clamp) return cudaAddressModeClamp;
    return wrap == Wrap::mirror ? cudaAddressModeMirror : cudaAddressModeWrap;
}

}  // namespace

GpuClaim::GpuClaim(GpuBudget& budget, std::size_t bytes) : budget_(budget), bytes_(bytes) {
    if (bytes > budget.cap - budget.used) throw OutOfGpuMemory("--gpu-memory is used up");
    budget.used += bytes;
}

CudaBuffer::CudaBuffer(GpuBudget* budget)
    : budget_(budget), memory_(nullptr, budget != nullptr ? cudaFree : cudaFreeHost) {}

void CudaBuffer::release() {
    memory_.reset();
    claim_.reset();
    bytes_ = 0;
}

void* CudaBuffer::reserve_bytes(std::size_t bytes) {
    if (bytes <= bytes_) return memory_.get();
    release();
    void* memory = nullptr;
    const bool on_device = budget_ != nullptr;
    const std::string action = fmt::format("cannot allocate {} MiB of {} memory", (bytes >> 20) + 1,
                                           on_device ? "GPU" : "pinned host");
    auto claim = on_device ? std::make_unique<GpuClaim>(*budget_, bytes) : nullptr;
    check_cuda(on_device ? cudaMalloc(&memory, bytes) : cudaMallocHost(&memory, bytes),
               action.c_str());
    memory_.reset(memory);
    claim_ = std::move(claim);
    bytes_ = bytes;
    return memory;
}

CudaImage::CudaImage(GpuBudget& budget, const ImageShape& shape)
    : claim_(budget, (shape.is_float ? sizeof(Vec4) : 4) * shape.width * shape.height),
      array_(nullptr, cudaFreeArray) {
    const int bits = shape.is_float ? 32 : 8;
    const cudaChannelFormatDesc format{
        bits, bits, bits, bits,
        shape.is_float ? cudaChannelFormatKindFloat : cudaChannelFormatKindUnsigned};
    cudaArray_t array = nullptr;
    check_cuda(cudaMallocArray(&array, &format, shape.width, shape.height),
               "cannot allocate a texture");
    array_.reset(array);
}

CudaImage::~CudaImage() {
    for (const auto& entry : objects_) cudaDestroyTextureObject(entry.second);
}

cudaTextureObject_t CudaImage::object_for(const Texture& texture) {
    const std::tuple key(texture.wrap_u, texture.wrap_v, texture.nearest, texture.srgb);
    if (objects_.contains(key)) return objects_[key];
    cudaResourceDesc resource{};
    resource.resType = cudaResourceTypeArray;
    resource.res.array.array = array_.get();
    cudaTextureDesc sampling{};
    sampling.addressMode[0] = address_mode(texture.wrap_u);
    sampling.addressMode[1] = address_mode(texture.wrap_v);
    sampling.filterMode = texture.nearest ? cudaFilterModePoint : cudaFilterModeLinear;
    sampling.readMode = texture.is_float ? cudaReadModeElementType : cudaReadModeNormalizedFloat;
    sampling.sRGB = texture.srgb ? 1 : 0;
    sampling.normalizedCoords = 1;
    cudaTextureObject_t object = 0;
    check_cuda(cudaCreateTextureObject(&object, &resource, &sampling, nullptr),
               "cannot create a texture");
    return objects_[key] = object;
}

// Takes an idle value whose key is from `least` to `most`, or else makes one for `least`.
template <class Key, class Value, class Make>
std::shared_ptr<Value> CudaPool::take(Idle<Key, Value>& idle, Key least, Key most,
                                      const Make& make) {
    Key key = least;
    std::unique_ptr<Value> value;
    if (const auto found = idle.lower_bound(least); found != idle.end() && found->first <= most) {
        key = found->first;
        value = std::move(idle.extract(found).mapped());
        idle_bytes_ -= value->bytes();
    } else {
        if (idle_bytes_ > most_idle_bytes_) free_idle();
        try {
            value = make();
        } catch (const OutOfGpuMemory&) {
            free_idle();
            value = make();
        }
    }
    return {value.release(), [this, &idle, key](Value* returned) {
                idle_bytes_ += returned->bytes();
                idle.emplace(key, returned);
            }};
}

std::shared_ptr<CudaBuffer> CudaPool::buffer(std::size_t bytes) {
    // Small buffers come in few sizes, so that a scene's tables find theirs again.
    constexpr std::size_t kSmall = 256 << 10;
    const std::size_t size = bytes < kSmall ? std::bit_ceil(bytes) : bytes;
    return take(buffers_, size, size + size / 2, [&] {
        auto made = std::make_unique<CudaBuffer>(budget_);
        made->reserve<std::uint8_t>(size);
        return made;
    });
}

std::shared_ptr<CudaImage> CudaPool::image(const ImageShape& shape) {
    return take(images_, shape, shape, [&] { return std::make_unique<CudaImage>(budget_, shape); });
}

void CudaPool::free_idle() {
    buffers_.clear();
    images_.clear();
    idle_bytes_ = 0;
}

}  // namespace raymill
