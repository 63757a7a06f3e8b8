#pragma once

#include <map>
#include <tuple>

#include "image/image.h"
#include "kernels/material/texture.h"
#include "render/cuda/cuda_resources.h"

namespace raymill {

// An image in the GPU's texture memory, with an object for each way in which it is sampled.
class CudaImage {
  public:
    CudaImage(const ByteImage& image, const CudaStream& stream);
    CudaImage(const CudaImage&) = delete;
    CudaImage& operator=(const CudaImage&) = delete;
    ~CudaImage();

    cudaTextureObject_t object_for(const Texture& texture);

  private:
    GpuClaim claim_;
    std::unique_ptr<cudaArray, cudaError_t (*)(cudaArray_t)> array_;
    std::map<std::tuple<Wrap, Wrap, bool, bool>, cudaTextureObject_t> objects_;
};

}  // namespace raymill
