#include "render/cuda/cuda_resources.h"

#include <fmt/core.h>

#include "render/renderer.h"

namespace raymill {

void check_cuda(cudaError_t result, const char* action) {
    if (result == cudaSuccess) return;
    cudaGetLastError();  // or the next call would report it again
    const std::string message = fmt::format("{}: {} (CUDA error {})", action,
                                            cudaGetErrorString(result), static_cast<int>(result));
    if (result == cudaErrorMemoryAllocation) throw OutOfGpuMemory(message);
    if (result == cudaErrorIllegalAddress || result == cudaErrorLaunchTimeout ||
        result == cudaErrorAssert ||
        (result >= cudaErrorHardwareStackError && result <= cudaErrorLaunchFailure))
        throw DeviceFault(message);
    throw RunError(message);
}

CudaEvent::CudaEvent() : event_(nullptr, cudaEventDestroy) {
    cudaEvent_t event = nullptr;
    check_cuda(cudaEventCreateWithFlags(&event, cudaEventBlockingSync | cudaEventDisableTiming),
               "cannot create an event");
    event_.reset(event);
}

void CudaEvent::record(cudaStream_t stream) const {
    check_cuda(cudaGetLastError(), "cannot launch a kernel");
    check_cuda(cudaEventRecord(event_.get(), stream), "the GPU failed");
}

void CudaEvent::wait() const { check_cuda(cudaEventSynchronize(event_.get()), "the GPU failed"); }

bool CudaEvent::has_passed() const {
    const cudaError_t result = cudaEventQuery(event_.get());
    if (result == cudaErrorNotReady) {
        cudaGetLastError();  // or the next call would report it
        return false;
    }
    check_cuda(result, "the GPU failed");
    return true;
}

void CudaEvent::stream_wait(cudaStream_t stream) const {
    check_cuda(cudaStreamWaitEvent(stream, event_.get(), 0), "the GPU failed");
}

CudaStream::CudaStream() : stream_(nullptr, cudaStreamDestroy) {
    cudaStream_t stream = nullptr;
    check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "cannot create a stream");
    stream_.reset(stream);
}

}  // namespace raymill
