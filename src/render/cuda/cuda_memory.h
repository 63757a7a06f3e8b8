// Owners of GPU memory. Each belongs to the calling thread's current device.
#pragma once

#include <map>
#include <tuple>

#include "kernels/material/texture.h"
#include "render/cuda/cuda_resources.h"

namespace raymill {

// The GPU memory that one Renderer has allocated, and the most that it may.
struct GpuBudget {
    static constexpr std::uint64_t kNoCap = -1;

    std::uint64_t cap = kNoCap;
    std::uint64_t used = 0;
};

// Holds a part of a budget for as long as it lives. Throws OutOfGpuMemory.
class GpuClaim {
  public:
    GpuClaim(GpuBudget& budget, std::size_t bytes);
    GpuClaim(const GpuClaim&) = delete;
    GpuClaim& operator=(const GpuClaim&) = delete;
    ~GpuClaim() { budget_.used -= bytes_; }

    std::size_t bytes() const { return bytes_; }

  private:
    GpuBudget& budget_;
    std::size_t bytes_;
};

// Memory that is reused from frame to frame, and grows as needed.
class CudaBuffer {
  public:
    explicit CudaBuffer(GpuBudget& budget) : CudaBuffer(&budget) {}
    static CudaBuffer pinned_on_host() { return CudaBuffer(nullptr); }

    // Makes room for `count` values. The contents are lost if the buffer has to grow.
    template <class T>
    T* reserve(std::size_t count) {
        return static_cast<T*>(reserve_bytes(count * sizeof(T)));
    }

    template <class T>
    T* data() const {
        return static_cast<T*>(memory_.get());
    }

    std::size_t bytes() const { return bytes_; }
    void release();

  private:
    explicit CudaBuffer(GpuBudget* budget);
    void* reserve_bytes(std::size_t bytes);

    GpuBudget* budget_;  // null for host memory
    std::unique_ptr<GpuClaim> claim_;
    std::unique_ptr<void, cudaError_t (*)(void*)> memory_;
    std::size_t bytes_ = 0;
};

struct ImageShape {
    std::uint32_t width, height;
    bool is_float;

    // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 mistakes the comparisons with 0.
    auto operator<=>(const ImageShape&) const = default;
};

// An image in the GPU's texture memory, with a texture object for each way in which it is sampled.
class CudaImage {
  public:
    CudaImage(GpuBudget& budget, const ImageShape& shape);
    CudaImage(const CudaImage&) = delete;
    CudaImage& operator=(const CudaImage&) = delete;
    ~CudaImage();

    cudaArray_t array() const { return array_.get(); }
    std::size_t bytes() const { return claim_.bytes(); }
    cudaTextureObject_t object_for(const Texture& texture);

  private:
    GpuClaim claim_;
    std::unique_ptr<cudaArray, cudaError_t (*)(cudaArray_t)> array_;
    std::map<std::tuple<Wrap, Wrap, bool, bool>, cudaTextureObject_t> objects_;
};

// Recycles the memory of scenes, because freeing GPU memory waits for every kernel that is running.
// The stream-ordered allocator of CUDA would not do: it has no texture arrays, and no strict cap.
//
// A buffer or image returns to the pool with its last pointer, and may be overwritten at once. So
// each frame in flight holds pointers to what it reads. None may outlive the pool.
class CudaPool {
  public:
    // The pool frees what is idle before it allocates with more than `most_idle_bytes` idle.
    CudaPool(GpuBudget& budget, std::uint64_t most_idle_bytes)
        : budget_(budget), most_idle_bytes_(most_idle_bytes) {}

    // Both throw OutOfGpuMemory. The buffer may be larger than was asked.
    std::shared_ptr<CudaBuffer> buffer(std::size_t bytes);
    std::shared_ptr<CudaImage> image(const ImageShape& shape);

    void free_idle();

  private:
    template <class Key, class Value>
    using Idle = std::multimap<Key, std::unique_ptr<Value>>;

    template <class Key, class Value, class Make>
    std::shared_ptr<Value> take(Idle<Key, Value>& idle, Key least, Key most, const Make& make);

    GpuBudget& budget_;
    std::uint64_t most_idle_bytes_;
    std::uint64_t idle_bytes_ = 0;
    Idle<std::size_t, CudaBuffer> buffers_;
    Idle<ImageShape, CudaImage> images_;
};

}  // namespace raymill
