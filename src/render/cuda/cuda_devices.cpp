#include "render/cuda/cuda_devices.h"

#include <fmt/format.h>

#include "kernels/cuda/wavefront.h"
#include "render/gpu_memory.h"
#include "render/renderer.h"

namespace raymill {
namespace {

void select_device(int ordinal) {
    check_cuda(cudaSetDevice(ordinal), fmt::format("cannot use GPU {}", ordinal).c_str());
}

cudaDeviceProp properties_of(int ordinal) {
    cudaDeviceProp properties{};
    check_cuda(cudaGetDeviceProperties(&properties, ordinal), "cannot query the GPU");
    return properties;
}

// Without this check, a GPU that the build does not support would fail only at the first frame,
// after the dataset has been started in its name.
void require_kernels(const cudaDeviceProp& gpu) {
    const auto result = static_cast<cudaError_t>(probe_kernels());
    const bool lacks_code =
        result == cudaErrorNoKernelImageForDevice || result == cudaErrorUnsupportedPtxVersion ||
        result == cudaErrorInvalidDeviceFunction || result == cudaErrorJitCompilerNotFound ||
        result == cudaErrorJitCompilationDisabled || result == cudaErrorInvalidPtx;
    if (!lacks_code) return check_cuda(result, "cannot load the kernels");
    throw RunError(fmt::format(
        "this raymill has no machine code for the {0} (sm_{1}{2}), and the driver cannot make it: "
        "{3} (CUDA error {4}). Build raymill with -DCMAKE_CUDA_ARCHITECTURES={1}{2}{5}",
        gpu.name, gpu.major, gpu.minor, cudaGetErrorString(result), static_cast<int>(result),
        result == cudaErrorUnsupportedPtxVersion ? ", or update the driver" : ""));
}

}  // namespace

cudaDeviceProp open_device(int ordinal) {
    select_device(ordinal);
    const cudaDeviceProp properties = properties_of(ordinal);
    require_kernels(properties);
    return properties;
}

std::string uuid_of(const cudaDeviceProp& properties) {
    const auto* uuid = reinterpret_cast<const unsigned char*>(properties.uuid.bytes);
    return fmt::format("{:02x}", fmt::join(uuid, uuid + 16, ""));
}

std::uint64_t free_gpu_bytes() {
    std::size_t free = 0;
    std::size_t total = 0;
    check_cuda(cudaMemGetInfo(&free, &total), "cannot query the GPU's memory");
    return free;
}

std::vector<CudaCard> list_cuda_cards() {
    int driver = 0;
    cudaDriverGetVersion(&driver);
    if (driver == 0) throw RunError("the NVIDIA driver's library, libcuda.so.1, was not found");
    int count = 0;
    const cudaError_t result = cudaGetDeviceCount(&count);
    if (result == cudaErrorInsufficientDriver) {
        throw RunError(fmt::format(
            "the NVIDIA driver supports CUDA {}.{}, but raymill was built with CUDA {}; build it "
            "with an older toolkit",
            driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000));
    }
    if (result == cudaErrorNoDevice || (result == cudaSuccess && count == 0)) {
        const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
        throw RunError(visible == nullptr
                           ? "the NVIDIA driver shows no GPU to this process"
                           : fmt::format("CUDA_VISIBLE_DEVICES=\"{}\" shows no GPU", visible));
    }
    check_cuda(result, "CUDA cannot start");
    std::vector<CudaCard> cards;
    for (int ordinal = 0; ordinal < count; ++ordinal) {
        const cudaDeviceProp properties = properties_of(ordinal);
        cards.push_back({uuid_of(properties), properties.name});
    }
    return cards;
}

void* allocate_on_gpu(int ordinal, std::size_t bytes) {
    select_device(ordinal);
    void* memory = nullptr;
    check_cuda(cudaMalloc(&memory, std::max<std::size_t>(bytes, 1)),
               fmt::format("cannot allocate {} MiB of GPU memory", (bytes >> 20) + 1).c_str());
    return memory;
}

void free_on_gpu(int ordinal, void* memory) noexcept {
    if (cudaSetDevice(ordinal) == cudaSuccess) cudaFree(memory);
}

void download_from_gpu(int ordinal, void* host, const void* memory, std::size_t bytes) {
    select_device(ordinal);
    check_cuda(cudaMemcpyAsync(host, memory, bytes, cudaMemcpyDeviceToHost, nullptr),
               "cannot read from the GPU");
    wait_for_gpu(ordinal, ordinal);
}

void wait_for_gpu(int ordinal, int next) {
    const cudaError_t selected = cudaSetDevice(ordinal);
    const cudaError_t result = selected == cudaSuccess ? cudaStreamSynchronize(nullptr) : selected;
    select_device(next);
    check_cuda(result, "the GPU failed");
}

}  // namespace raymill
