#include "render/cuda/cuda_resources.h"

#include <fmt/core.h>

#include "render/device.h"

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

GpuBudget& GpuBudget::here() {
    thread_local GpuBudget budget;
    return budget;
}

GpuClaim::GpuClaim(std::size_t bytes) : bytes_(bytes) {
    GpuBudget& budget = GpuBudget::here();
    if (bytes > budget.cap - budget.used) throw OutOfGpuMemory("--gpu-memory is used up");
    budget.used += bytes;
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

void CudaEvent::stream_wait(cudaStream_t stream) const {
    check_cuda(cudaStreamWaitEvent(stream, event_.get(), 0), "the GPU failed");
}

CudaStream::CudaStream() : stream_(nullptr, cudaStreamDestroy) {
    cudaStream_t stream = nullptr;
    check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "cannot create a stream");
    stream_.reset(stream);
}

CudaBuffer::CudaBuffer(Place place)
    : place_(place), memory_(nullptr, place == Place::device ? cudaFree : cudaFreeHost) {}

void CudaBuffer::release() {
    memory_.reset();
    claim_.reset();
    bytes_ = 0;
}

void* CudaBuffer::reserve_bytes(std::size_t bytes) {
    if (bytes <= bytes_) return memory_.get();
    release();
    void* memory = nullptr;
    const bool on_device = place_ == Place::device;
    const std::string action = fmt::format("cannot allocate {} MiB of {} memory", (bytes >> 20) + 1,
                                           on_device ? "GPU" : "pinned host");
    auto claim = std::make_unique<GpuClaim>(on_device ? bytes : 0);
    check_cuda(on_device ? cudaMalloc(&memory, bytes) : cudaMallocHost(&memory, bytes),
               action.c_str());
    memory_.reset(memory);
    claim_ = std::move(claim);
    bytes_ = bytes;
    return memory;
}

}  // namespace raymill
