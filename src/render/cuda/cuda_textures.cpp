#include "render/cuda/cuda_textures.h"

namespace raymill {
namespace {

cudaTextureAddressMode address_mode(Wrap wrap) {
    if (wrap == Wrap::clamp) return cudaAddressModeClamp;
    return wrap == Wrap::mirror ? cudaAddressModeMirror : cudaAddressModeWrap;
}

}  // namespace

CudaImage::CudaImage(const ByteImage& image, const CudaStream& stream)
    : claim_(image.values.size()), array_(nullptr, cudaFreeArray) {
    const cudaChannelFormatDesc format{8, 8, 8, 8, cudaChannelFormatKindUnsigned};
    cudaArray_t array = nullptr;
    check_cuda(cudaMallocArray(&array, &format, image.width, image.height),
               "cannot allocate a texture");
    array_.reset(array);
    const std::size_t row_bytes = std::size_t{4} * image.width;
    check_cuda(cudaMemcpy2DToArrayAsync(array, 0, 0, image.values.data(), row_bytes, row_bytes,
                                        image.height, cudaMemcpyHostToDevice, stream.get()),
               "cannot write a texture to the GPU");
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
    sampling.readMode = cudaReadModeNormalizedFloat;
    sampling.sRGB = texture.srgb ? 1 : 0;
    sampling.normalizedCoords = 1;
    cudaTextureObject_t object = 0;
    check_cuda(cudaCreateTextureObject(&object, &resource, &sampling, nullptr),
               "cannot create a texture");
    return objects_[key] = object;
}

}  // namespace raymill
