#pragma once

#include <map>

#include "render/cuda_resources.h"
#include "scene/flat_scene.h"

namespace raymill {

// A scene's images on the GPU, in 8 bits a channel, and the objects that sample them in hardware.
class CudaTextures {
  public:
    // Returns the scene's textures as the GPU reads them. Images that the last scene had too stay.
    std::vector<Texture> load(const FlatScene& scene, const CudaStream& stream);

  private:
    class Image {
      public:
        Image(const ByteImage& image, const CudaStream& stream);
        Image(const Image&) = delete;
        Image& operator=(const Image&) = delete;
        ~Image();

        cudaTextureObject_t object_for(const Texture& texture);

      private:
        std::unique_ptr<cudaArray, cudaError_t (*)(cudaArray_t)> array_;
        std::map<std::tuple<Wrap, Wrap, bool, bool>, cudaTextureObject_t> objects_;
    };

    std::map<SharedImage, Image> images_;
};

}  // namespace raymill
