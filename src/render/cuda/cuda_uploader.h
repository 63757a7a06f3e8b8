#pragma once

#include <array>

#include "image/image.h"
#include "model/float_array.h"
#include "render/cuda/cuda_memory.h"

namespace raymill {

// Copies to the GPU on a stream of its own, through a ring of pinned chunks. The copies overlap
// with the kernels of earlier frames, and the source is free to change once a call returns.
class CudaUploader {
  public:
    void copy(void* device, const void* host, std::size_t bytes);
    void copy(const CudaImage& device, const ByteImage& host);
    void copy(const CudaImage& device, const FloatArray& resident);

    // A kernel in this stream follows the copies so far, and counts as a copy itself.
    cudaStream_t stream() const { return stream_.get(); }

    // Returns an event that follows all the copies so far.
    const CudaEvent& finish();

  private:
    static constexpr std::size_t kChunkBytes = 2 << 20;

    struct Chunk {
        CudaBuffer memory = CudaBuffer::pinned_on_host();
        CudaEvent emptied;
    };

    // Copies at most kChunkBytes into the ring, and returns where they are.
    const void* stage(const void* host, std::size_t bytes);

    CudaStream stream_;
    CudaEvent finished_;
    std::array<Chunk, 4> chunks_;
    std::size_t current_ = 0;
    std::size_t used_ = 0;  // of the current chunk
};

}  // namespace raymill
