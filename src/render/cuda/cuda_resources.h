// Owners of CUDA memory and streams. Each belongs to the calling thread's current device.
#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <span>
#include <vector>

#include "base/error.h"

namespace raymill {

struct OutOfGpuMemory : RunError {
    using RunError::RunError;
};

// Throws a RunError that reads "<action>: <cause>": a DeviceFault or OutOfGpuMemory where it is
// one.
void check_cuda(cudaError_t result, const char* action);

// What this thread's device has allocated, and may.
struct GpuBudget {
    std::uint64_t used = 0;
    std::uint64_t cap = -1;

    static GpuBudget& here();
};

// A part of that budget, for as long as it lives. Throws OutOfGpuMemory.
class GpuClaim {
  public:
    explicit GpuClaim(std::size_t bytes);
    GpuClaim(const GpuClaim&) = delete;
    GpuClaim& operator=(const GpuClaim&) = delete;
    ~GpuClaim() { GpuBudget::here().used -= bytes_; }

  private:
    std::size_t bytes_;
};

// A point in a stream. Waits sleep instead of spinning, so that the core is free to encode.
class CudaEvent {
  public:
    CudaEvent();

    // Also reports a kernel that failed to launch.
    void record(cudaStream_t stream) const;

    // For the last mark, if there was one: on the host, or in another stream.
    void wait() const;
    void stream_wait(cudaStream_t stream) const;

  private:
    std::unique_ptr<CUevent_st, cudaError_t (*)(cudaEvent_t)> event_;
};

class CudaStream {
  public:
    CudaStream();

    cudaStream_t get() const { return stream_.get(); }

    void wait() const {
        end_.record(get());
        end_.wait();
    }

    void clear(void* memory, std::size_t bytes) const {
        check_cuda(cudaMemsetAsync(memory, 0, bytes, get()), "the GPU failed");
    }

    template <class T>
    void download(T* host, const T* device, std::size_t count) const {
        check_cuda(cudaMemcpyAsync(host, device, count * sizeof(T), cudaMemcpyDeviceToHost, get()),
                   "cannot read from the GPU");
    }

  private:
    std::unique_ptr<CUstream_st, cudaError_t (*)(cudaStream_t)> stream_;
    CudaEvent end_;
};

// Memory that is reused from frame to frame, and grows as needed.
class CudaBuffer {
  public:
    enum class Place { device, pinned_host };

    explicit CudaBuffer(Place place = Place::device);

    // Room for `count` values. What it held is lost if it has to grow.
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
    void* reserve_bytes(std::size_t bytes);

    Place place_;
    std::unique_ptr<GpuClaim> claim_;
    std::unique_ptr<void, cudaError_t (*)(void*)> memory_;
    std::size_t bytes_ = 0;
};

// Copies of host arrays, which are freed together.
class CudaArrays {
  public:
    // Null for an empty array. The host's copy is free to change once this returns.
    template <class T>
    const T* upload(std::span<const T> values, const CudaStream& stream) {
        if (values.empty()) return nullptr;
        if (used_ == buffers_.size()) buffers_.emplace_back();
        T* copy = buffers_[used_++].template reserve<T>(values.size());
        check_cuda(cudaMemcpyAsync(copy, values.data(), values.size_bytes(), cudaMemcpyHostToDevice,
                                   stream.get()),
                   "cannot write to the GPU");
        return copy;
    }

    template <class T>
    const T* upload(const std::vector<T>& values, const CudaStream& stream) {
        return upload(std::span<const T>(values), stream);
    }

    // Lets the next uploads take the place of those so far, since allocating costs more than
    // copying.
    void rewind() { used_ = 0; }

  private:
    std::vector<CudaBuffer> buffers_;
    std::size_t used_ = 0;
};

}  // namespace raymill
