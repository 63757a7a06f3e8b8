#include <fmt/format.h>

#include <list>

#include "base/error.h"
#include "base/profile_range.h"
#include "render/cuda/cuda_scene.h"
#include "render/cuda/cuda_tracer.h"
#include "render/renderer.h"

namespace raymill {
namespace {

constexpr std::size_t kBytesPerPath = CudaTracer::kBytesPerPath;

// With fewer than kFewestPaths in flight, a frame would take far too long. With fewer than
// kAmplePaths, the GPU is not full.
constexpr uint32_t kFewestPaths = 1u << 14;
constexpr uint32_t kAmplePaths = 1u << 22;

// The most memory for the images of all frames in flight, if there are several.
constexpr std::uint64_t kMostReadbackBytes = 256 << 20;

// The most memory of earlier scenes that is kept for reuse.
constexpr std::uint64_t kMostIdleBytes = std::uint64_t{2} << 30;

cudaDeviceProp properties_of(int ordinal) {
    cudaDeviceProp properties{};
    check_cuda(cudaGetDeviceProperties(&properties, ordinal), "cannot query the GPU");
    return properties;
}

cudaDeviceProp select_device(const CudaOptions& options) {
    check_cuda(cudaSetDevice(options.ordinal),
               fmt::format("cannot use GPU {}", options.ordinal).c_str());

    return properties_of(options.ordinal);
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

// A frame's scene stays on the GPU until the frame's end has been waited for.
struct FrameInFlight {
    std::shared_ptr<const CudaScene> scene;
    CudaEvent end;
};

// Where a frame's images are rendered, and then wait on the host.
struct ReadbackSlot {
    explicit ReadbackSlot(GpuBudget& budget) : on_device(budget) {}

    FrameInFlight frame;
    CudaBuffer on_device;
    CudaBuffer on_host = CudaBuffer::pinned_on_host();
    std::vector<PassImage> images;
    std::vector<std::size_t> starts;  // the offset of each image, and then the end
};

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

class CudaRenderer : public Renderer {
  public:
    explicit CudaRenderer(const CudaOptions& options)
        : options_(options),
          properties_(select_device(options)),
          budget_{options.memory_bytes > 0 ? options.memory_bytes : GpuBudget::kNoCap},
          memory_at_start_(std::min(budget_.cap, free_gpu_bytes())),
          scenes_(budget_, std::min(kMostIdleBytes, room() / 16)),
          tracer_(static_cast<uint32_t>(properties_.multiProcessorCount), budget_, heartbeat) {
        require_kernels(properties_);
    }

    DeviceIdentity identity() const override {
        return {"GPU-" + uuid_of(properties_).substr(0, 8), properties_.name};
    }

    std::optional<std::uint64_t> device_memory() const override { return memory_at_start_; }
    std::uint64_t uploads() const override { return scenes_.uploads(); }

    void upload(const SharedSnapshot& scene) override {
        const Heartbeat::Busy busy(heartbeat);
        retry_on_oom(*scene, [&] { scenes_.copy_of(scene); });
    }

    bool render_into(const SharedSnapshot& scene, const RenderRequest& request,
                     const RenderTarget& target, const std::atomic<bool>& stop) override {
        const Heartbeat::Busy busy(heartbeat);
        auto* const caller = static_cast<cudaStream_t>(target.stream);
        FrameInFlight& frame = unread_[unread_count_++ % unread_.size()];
        frame.end.wait();
        frame.end.record(caller);
        tracer_.start_after(frame.end);

        image_bytes_ = 0;
        const CudaStream* stream = nullptr;
        retry_on_oom(*scene, [&] { stream = trace(scene, request, target.buffers, frame, stop); });
        if (stream == nullptr) return false;
        frame.end.record(stream->get());
        frame.end.stream_wait(caller);
        return true;
    }

    bool submit(const SharedSnapshot& scene, const RenderRequest& request,
                const std::atomic<bool>& stop) override {
        const Heartbeat::Busy busy(heartbeat);
        if (spare_slots_.empty()) spare_slots_.emplace_back(budget_);
        bool has_begun = false;
        retry_on_oom(*scene, [&] { has_begun = fill(spare_slots_.front(), scene, request, stop); });
        if (has_begun) slots_.splice(slots_.end(), spare_slots_, spare_slots_.begin());
        return has_begun;
    }

    std::vector<PassImage> wait() override {
        const Heartbeat::Busy busy(heartbeat);
        const ProfileRange range("read back");
        spare_slots_.splice(spare_slots_.begin(), slots_, slots_.begin());
        ReadbackSlot& slot = spare_slots_.front();
        slot.frame.end.wait();
        slot.frame.scene = nullptr;
        for (std::size_t i = 0; i < slot.images.size(); ++i)
            std::copy_n(slot.on_host.data<uint8_t>() + slot.starts[i], slot.images[i].bytes.size(),
                        slot.images[i].bytes.begin());
        return std::move(slot.images);
    }

    void discard() override {
        const Heartbeat::Busy busy(heartbeat);
        drain();
        spare_slots_.splice(spare_slots_.end(), slots_);
    }

    // A long frame gains nothing from the next, which would only hold it back from the disk.
    std::size_t max_in_flight(const RenderRequest& request) const override {
        const std::uint64_t pixels =
            std::uint64_t{request.settings.width} * request.settings.height;
        const std::uint64_t paths = pixels * request.settings.samples;
        const std::uint64_t capacity = std::max<std::uint64_t>(
            std::min<std::uint64_t>(options_.wave_paths, capped_paths()), 1);
        if (paths > capacity * CudaTracer::kWavesAhead) return 1;
        const std::uint64_t most_bytes = pixels * request.passes.size() * sizeof(Vec4);
        return std::clamp<std::uint64_t>(
            readback_room() / most_bytes, 1,
            CudaTracer::slots_for(paths, static_cast<uint32_t>(capacity)));
    }

    std::uint64_t rays_traced() override {
        const Heartbeat::Busy busy(heartbeat);
        return tracer_.rays_traced();
    }

  private:
    // If memory runs out, the work is tried again without the earlier scenes, and then once more
    // with nothing else on the GPU.
    template <class Work>
    void retry_on_oom(const SceneSnapshot& scene, const Work& work) {
        for (int failures = 0;; ++failures) {
            try {
                return work();
            } catch (const OutOfGpuMemory& error) {
                drain();
                scenes_.forget_scene();
                if (failures > 0) free_all();
                if (failures > 1) blame_for(error, scene);
            }
        }
    }

    // Finishes the frames in flight. Their images stay on the host.
    void drain() {
        tracer_.wait();
        for (FrameInFlight& frame : unread_) frame.scene = nullptr;
        for (std::list<ReadbackSlot>* slots : {&slots_, &spare_slots_}) {
            for (ReadbackSlot& slot : *slots) slot.frame.scene = nullptr;
        }
    }

    // The GPU must have been drained.
    void free_all() {
        tracer_.release();
        for (std::list<ReadbackSlot>* slots : {&slots_, &spare_slots_}) {
            for (ReadbackSlot& slot : *slots) slot.on_device.release();
        }
        scenes_.free_idle();
        free_paths_ = 0;
    }

    std::uint64_t room() const {
        return std::min<std::uint64_t>(budget_.cap, properties_.totalGlobalMem);
    }
    std::uint64_t readback_room() const { return std::min(kMostReadbackBytes, room() / 16); }

    // A scene is not to blame if it is small beside what other processes, or the images, have
    // taken.
    [[noreturn]] void blame_for(const OutOfGpuMemory& error, const SceneSnapshot& scene) const {
        const std::uint64_t room = this->room();
        const std::uint64_t needed = scene.bytes();
        const std::uint64_t rest = image_bytes_ + kFewestPaths * kBytesPerPath;
        if (rest < room && needed > (room - rest) / 2) {
            throw InputError(fmt::format(
                "the scene takes {} MiB, and does not fit with its frames in the {} MiB {}",
                (needed >> 20) + 1, room >> 20,
                room == budget_.cap ? "that --gpu-memory allows" : "of the GPU"));
        }
        throw RunError(fmt::format(
            "{}. {}", error.what(),
            rest < room ? "If processes share this GPU, give each its part with --gpu-memory"
                        : fmt::format("A frame alone takes {} MiB", (rest >> 20) + 1)));
    }

    // Returns the stream in which the buffers will be complete, or null after a stop.
    const CudaStream* trace(const SharedSnapshot& scene, const RenderRequest& request,
                            std::span<void* const> addresses, FrameInFlight& frame,
                            const std::atomic<bool>& stop) {
        const RenderParams params = make_params(request, scene->geometry->origin);
        const RenderBuffers buffers(params.display, request.passes, addresses);
        frame.scene = scenes_.copy_of(scene);
        if (const CudaEvent* uploaded = scenes_.finish_uploads()) tracer_.start_after(*uploaded);

        const ProfileRange range("launch waves");
        const bool is_sampled = buffers.has_color || buffers.has_features;
        const CudaStream* stream = tracer_.trace(frame.scene->view, params, buffers,
                                                 is_sampled ? capacity_for(params) : 0, stop);
        if (stream == nullptr) drain();  // the waves that were launched still write to the buffers
        return stream;
    }

    bool fill(ReadbackSlot& slot, const SharedSnapshot& scene, const RenderRequest& request,
              const std::atomic<bool>& stop) {
        slot.images = make_images(request.settings.width, request.settings.height, request.passes);
        slot.starts = {0};
        for (const PassImage& image : slot.images)
            slot.starts.push_back(slot.starts.back() + (image.bytes.size() + 255) / 256 * 256);
        image_bytes_ = slot.starts.back();
        auto* pixels = slot.on_device.reserve<uint8_t>(image_bytes_);
        auto* copy = slot.on_host.reserve<uint8_t>(image_bytes_);
        std::vector<void*> addresses(slot.images.size());
        for (std::size_t i = 0; i < addresses.size(); ++i) addresses[i] = pixels + slot.starts[i];

        const CudaStream* stream = trace(scene, request, addresses, slot.frame, stop);
        if (stream == nullptr) return false;
        stream->download(copy, pixels, image_bytes_);
        slot.frame.end.record(stream->get());
        return true;
    }

    // On a card that is small or shared, the waves take no more than half of the free memory.
    uint32_t capacity_for(const RenderParams& params) {
        if (free_paths_ == 0) free_paths_ = free_gpu_bytes() / 2 / kBytesPerPath;
        const std::uint64_t wanted = std::min<std::uint64_t>(
            std::uint64_t{params.width} * params.height * params.samples, options_.wave_paths);
        if (capped_paths() < std::min<std::uint64_t>(wanted, kAmplePaths)) scenes_.free_idle();
        const std::uint64_t paths =
            std::min({std::uint64_t{options_.wave_paths}, free_paths_, capped_paths()});
        if (paths < std::min<std::uint64_t>(wanted, kFewestPaths))
            throw OutOfGpuMemory("the GPU has no memory left for paths");
        return static_cast<uint32_t>(paths);
    }

    // Room is left for more readback slots, or the next frame would have to free the scene to get
    // one.
    std::uint64_t capped_paths() const {
        constexpr std::uint64_t kCounterBytes = 256 << 10;  // and the rounding of the arrays
        const std::uint64_t left = budget_.cap - (budget_.used - tracer_.bytes());
        const std::uint64_t kept = kCounterBytes + readback_room();
        return (std::max(left, kept) - kept) / kBytesPerPath;
    }

    CudaOptions options_;
    cudaDeviceProp properties_;  // initialising it selects the device, so it precedes all resources
    GpuBudget budget_;
    std::uint64_t memory_at_start_;
    std::uint64_t free_paths_ = 0;
    std::uint64_t image_bytes_ = 0;  // of the last frame
    CudaSceneCache scenes_;
    std::list<ReadbackSlot> slots_, spare_slots_;
    std::array<FrameInFlight, CudaTracer::kWavesAhead> unread_;  // the last frames of render_into()
    std::size_t unread_count_ = 0;
    CudaTracer tracer_;
};

}  // namespace

std::unique_ptr<Renderer> open_cuda_renderer(const CudaOptions& options) {
    return std::make_unique<CudaRenderer>(options);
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

}  // namespace raymill
