// Owners of CUDA events and streams. Each belongs to the calling thread's current device.
#pragma once

#include <cuda_runtime_api.h>

#include <memory>

#include "base/error.h"

namespace raymill {

struct OutOfGpuMemory : RunError {
    using RunError::RunError;
};

// Throws a RunError that reads "<action>: <cause>". It is a DeviceFault or an OutOfGpuMemory if the
// cause is of that kind.
void check_cuda(cudaError_t result, const char* action);

// A point in a stream. Waits sleep instead of spinning, so that the core is free to encode.
class CudaEvent {
  public:
    CudaEvent();

    // This also reports a kernel that failed to launch.
    void record(cudaStream_t stream) const;

    // These make the host or a stream wait for the last record(), if there was one.
    void wait() const;
    void stream_wait(cudaStream_t stream) const;

    bool has_passed() const;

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

    // This wakes sooner than wait(), and keeps a core busy meanwhile.
    void spin() const {
        check_cuda(cudaGetLastError(), "cannot launch a kernel");
        check_cuda(cudaStreamSynchronize(get()), "the GPU failed");
    }

    // Either side may be on the host, or on any GPU.
    void copy(void* to, const void* from, std::size_t bytes) const {
        check_cuda(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, get()),
                   "cannot copy an array");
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

}  // namespace raymill
