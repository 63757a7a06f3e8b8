#include "fake_cuda/runtime.h"

#include <cuda_runtime_api.h>
#include <unistd.h>

#include <array>
#include <bit>
#include <cstring>
#include <fstream>
#include <iostream>
#include <map>
#include <mutex>
#include <sstream>
#include <utility>
#include <vector>

namespace raymill::fake {
namespace {

std::string setting(const char* name, const std::string& fallback) {
    const char* value = std::getenv(name);
    return value != nullptr ? value : fallback;
}

struct Card {
    bool is_touched = false, hangs = false;
    cudaError_t error = cudaSuccess;
    std::size_t used = 0;
    int waits = 0;
};

struct Thing {
    std::size_t gpu, bytes;
    std::vector<char> memory;
};

std::recursive_mutex mutex;
std::array<Card, 8> cards;
std::map<const char*, Thing> things;
thread_local std::size_t current_ordinal = 0;

std::vector<std::size_t> visible() {
    std::vector<std::size_t> gpus;
    std::istringstream list(setting("CUDA_VISIBLE_DEVICES", "0,1,2,3,4,5,6,7"));
    for (std::string name; std::getline(list, name, ',');)
        gpus.push_back(std::stoul(name.starts_with("GPU-") ? name.substr(4, 8) : name));
    if (!setting("FAKE_CUDA_MIG", "").empty()) gpus.resize(1);
    return gpus;
}

std::size_t total_bytes() { return std::stoul(setting("FAKE_CUDA_MEMORY", "1024")) << 20; }

// The real runtime too starts a GPU at the first call that needs one.
std::size_t current() {
    static const std::vector<std::size_t> gpus = visible();
    const std::size_t gpu = gpus.at(current_ordinal);
    const std::lock_guard lock(mutex);
    if (!std::exchange(cards.at(gpu).is_touched, true)) {
        std::ofstream(setting("FAKE_CUDA_LOG", "/dev/null"), std::ios::app)
            << setting("OMPI_COMM_WORLD_RANK", setting("SLURM_PROCID", "0")) + ' ' +
                   std::to_string(gpu) + '\n';
    }
    return gpu;
}

template <class Handle>
cudaError_t make(Handle* handle, std::size_t bytes = 0) {
    const std::lock_guard lock(mutex);
    Card& card = cards.at(current());
    if (card.error != cudaSuccess) return card.error;
    if (card.used + bytes > total_bytes()) return cudaErrorMemoryAllocation;
    card.used += bytes;
    std::vector<char> memory(bytes + 256);
    char* start =
        memory.data() + (256 - reinterpret_cast<std::uintptr_t>(memory.data()) % 256) % 256;
    things[start] = {current(), bytes, std::move(memory)};
    std::memcpy(handle, &start, sizeof(start));
    return cudaSuccess;
}

cudaError_t destroy(const void* handle) {
    const std::lock_guard lock(mutex);
    require_own(handle);
    cards.at(current()).used -= things.extract(static_cast<const char*>(handle)).mapped().bytes;
    return cudaSuccess;
}

cudaError_t use(const void* handle, std::size_t bytes = 1) {
    require_own(handle, bytes);
    return cards.at(current()).error;
}

}  // namespace

void require_own(const void* memory, std::size_t bytes) {
    if (memory == nullptr) return;
    const std::lock_guard lock(mutex);
    const auto* start = static_cast<const char*>(memory);
    auto thing = things.upper_bound(start);
    if (thing != things.begin() && (--thing)->second.gpu == current() &&
        start + bytes <= thing->first + std::max<std::size_t>(thing->second.bytes, 1))
        return;
    std::cerr << "fake CUDA: GPU " << current() << " was given what is not its own\n";
    std::abort();
}

void fault() { cards.at(current()).error = cudaErrorIllegalAddress; }
void hang() { cards.at(current()).hangs = true; }

}  // namespace raymill::fake

using namespace raymill::fake;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
cudaError_t cudaDriverGetVersion(int* version) {
    *version = CUDART_VERSION;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
    *count = static_cast<int>(visible().size());
    return *count > 0 ? cudaSuccess : cudaErrorNoDevice;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int ordinal) {
    const std::size_t gpu = visible().at(static_cast<std::size_t>(ordinal));
    *properties = {};
    properties->uuid.bytes[3] = static_cast<char>(gpu);
    properties->major = 7;
    properties->minor = 5;
    properties->totalGlobalMem = total_bytes();
    (gpu == 7 ? setting("FAKE_CUDA_MODEL", "Fake") : setting("FAKE_CUDA_MIG", "Fake"))
        .copy(properties->name, 64);
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int ordinal) {
    current_ordinal = static_cast<std::size_t>(ordinal);
    return use(nullptr);
}

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
    *total = total_bytes();
    *free = *total - cards.at(current()).used;
    return use(nullptr);
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
    Card& card = cards.at(current());
    while (card.hangs) pause();
    std::istringstream failure(setting("FAKE_CUDA_FAIL", ""));
    std::size_t gpu = 0;
    int error = 0;
    int waits = 0;
    if (failure >> gpu >> error >> waits && gpu == current() && ++card.waits > waits)
        card.error = static_cast<cudaError_t>(error);
    return use(event);
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
    if (kind != cudaMemcpyDefault) require_own(kind == cudaMemcpyHostToDevice ? to : from, bytes);
    std::memcpy(to, from, bytes);
    return use(stream);
}

cudaError_t cudaMemsetAsync(void* to, int value, std::size_t bytes, cudaStream_t stream) {
    require_own(to, bytes);
    std::memset(to, value, bytes);
    return use(stream);
}

cudaError_t cudaMallocHost(void** memory, std::size_t bytes) {
    *memory = std::malloc(bytes);
    return use(nullptr);
}

cudaError_t cudaFreeHost(void* memory) {
    std::free(memory);
    return use(nullptr);
}

cudaError_t cudaMallocArray(cudaArray_t* array, const cudaChannelFormatDesc* format,
                            std::size_t width, std::size_t height, unsigned /*flags*/) {
    return make(array, static_cast<std::size_t>(format->x) / 2 * width * height);
}

cudaError_t cudaMemcpy2DToArrayAsync(cudaArray_t array, std::size_t /*x*/, std::size_t y,
                                     const void* from, std::size_t /*pitch*/, std::size_t width,
                                     std::size_t height, cudaMemcpyKind /*kind*/,
                                     cudaStream_t stream) {
    require_own(array, width * (y + height));
    std::memcpy(reinterpret_cast<char*>(array) + width * y, from, width * height);
    return use(stream);
}

cudaError_t cudaCreateTextureObject(cudaTextureObject_t* object, const cudaResourceDesc* resource,
                                    const cudaTextureDesc* /*sampling*/,
                                    const cudaResourceViewDesc* /*view*/) {
    // The CPU's kernels take it for the address of the texels.
    *object = std::bit_cast<cudaTextureObject_t>(resource->res.array.array);
    return use(resource->res.array.array);
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t object) {
    return use(std::bit_cast<const void*>(object));
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    require_own(event);
    return use(stream);
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
    require_own(event);
    return use(stream);
}

cudaError_t cudaMalloc(void** memory, std::size_t bytes) { return make(memory, bytes); }
cudaError_t cudaFree(void* memory) { return destroy(memory); }
cudaError_t cudaFreeArray(cudaArray_t array) { return destroy(array); }
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
    return make(stream);
}
cudaError_t cudaStreamDestroy(cudaStream_t stream) { return destroy(stream); }
cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned /*flags*/) { return make(event); }
cudaError_t cudaEventDestroy(cudaEvent_t event) { return destroy(event); }
cudaError_t cudaEventQuery(cudaEvent_t event) { return use(event); }
cudaError_t cudaStreamSynchronize(cudaStream_t stream) { return use(stream); }
cudaError_t cudaGetLastError() { return cudaSuccess; }
const char* cudaGetErrorString(cudaError_t /*error*/) { return "a fake error"; }
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
