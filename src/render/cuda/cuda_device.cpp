#include <fmt/format.h>

#include <list>

#include "base/error.h"
#include "render/cuda/cuda_scene.h"
#include "render/cuda/cuda_tracer.h"
#include "render/device.h"

namespace raymill {
namespace {

constexpr std::size_t kBytesPerPath = CudaTracer::kBytesPerPath;

// Below the first, a frame would take ages. Below the second, the GPU is not full.
constexpr uint32_t kFewestPaths = 1u << 14;
constexpr uint32_t kAmplePaths = 1u << 22;

// For the images of all shots that are under way, if there are several.
constexpr std::uint64_t kMostTrayBytes = 256 << 20;

cudaDeviceProp properties_of(int ordinal) {
    cudaDeviceProp properties{};
    check_cuda(cudaGetDeviceProperties(&properties, ordinal), "cannot query the GPU");
    return properties;
}

cudaDeviceProp select_device(const CudaOptions& options) {
    check_cuda(cudaSetDevice(options.ordinal),
               fmt::format("cannot use GPU {}", options.ordinal).c_str());
    GpuBudget::here().cap = options.memory_bytes > 0 ? options.memory_bytes : GpuBudget().cap;
    return properties_of(options.ordinal);
}

std::string uuid_of(const cudaDeviceProp& properties) {
    const auto* uuid = reinterpret_cast<const unsigned char*>(properties.uuid.bytes);
    return fmt::format("{:02x}", fmt::join(uuid, uuid + 16, ""));
}

// Where a shot's planes are painted, and then wait on the host.
struct ReadbackSlot {
    CudaBuffer painted;
    CudaBuffer copied{CudaBuffer::Place::pinned_host};
    CudaEvent copy_end;
    std::vector<PassImage> planes;
    std::vector<std::size_t> starts;  // of each plane, and the end
};

class CudaDevice : public Device {
  public:
    explicit CudaDevice(const CudaOptions& options)
        : options_(options),
          properties_(select_device(options)),
          tracer_(static_cast<uint32_t>(properties_.multiProcessorCount), heartbeat) {}

    DeviceIdentity identity() const override {
        return {"GPU-" + uuid_of(properties_).substr(0, 8), properties_.name};
    }

    void load(std::shared_ptr<const FlatScene> scene) override {
        const Heartbeat::Busy busy(heartbeat);
        tracer_.wait();
        current_ = std::move(scene);
        retry_on_oom([&] { scene_.load(*current_, stream_); });
    }

    std::uint64_t uploads() const override { return scene_.uploads(); }

    bool submit(const RenderParams& params, std::span<const PassFormat> kinds,
                const std::atomic<bool>& stop) override {
        const Heartbeat::Busy busy(heartbeat);
        if (spare_trays_.empty()) spare_trays_.emplace_back();
        bool is_begun = false;
        retry_on_oom([&] { is_begun = fill(spare_trays_.front(), params, kinds, stop); });
        if (is_begun) {
            trays_.splice(trays_.end(), spare_trays_, spare_trays_.begin());
        } else {
            tracer_.wait();  // before the tray is used again
        }
        return is_begun;
    }

    std::vector<PassImage> wait() override {
        const Heartbeat::Busy busy(heartbeat);
        spare_trays_.splice(spare_trays_.begin(), trays_, trays_.begin());
        ReadbackSlot& tray = spare_trays_.front();
        tray.copy_end.wait();
        for (std::size_t i = 0; i < tray.planes.size(); ++i)
            std::copy_n(tray.copied.data<uint8_t>() + tray.starts[i], tray.planes[i].bytes.size(),
                        tray.planes[i].bytes.begin());
        return std::move(tray.planes);
    }

    void discard() override {
        const Heartbeat::Busy busy(heartbeat);
        tracer_.wait();
        spare_trays_.splice(spare_trays_.end(), trays_);
    }

    // A long shot gains nothing from the next, which would only hold it back from the disk.
    std::size_t max_in_flight(const RenderParams& params,
                              std::span<const PassFormat> kinds) const override {
        const std::uint64_t pixels = std::uint64_t{params.width} * params.height;
        const std::uint64_t paths = pixels * params.samples;
        const std::uint64_t capacity = std::max<std::uint64_t>(
            std::min<std::uint64_t>(options_.wave_paths, capped_paths()), 1);
        if (paths > capacity * CudaTracer::kWavesAhead) return 1;
        const std::uint64_t most_bytes = pixels * kinds.size() * sizeof(Vec4);
        return std::clamp<std::uint64_t>(
            tray_room() / most_bytes, 1,
            CudaTracer::slots_for(paths, static_cast<uint32_t>(capacity)));
    }

    std::uint64_t rays_traced() override {
        const Heartbeat::Busy busy(heartbeat);
        return tracer_.rays_traced();
    }

  private:
    // If memory runs out, it frees all and tries once more.
    template <class Work>
    void retry_on_oom(const Work& work) {
        try {
            work();
            return;
        } catch (const OutOfGpuMemory&) {
            free_all();
        }
        try {
            scene_.load(*current_, stream_);
            work();
        } catch (const OutOfGpuMemory& error) {
            free_all();
            blame_for(error);
        }
    }

    // Shots that are under way are finished first, and stay on the host.
    void free_all() {
        tracer_.wait();
        tracer_.release();
        for (std::list<ReadbackSlot>* trays : {&trays_, &spare_trays_}) {
            for (ReadbackSlot& tray : *trays) tray.painted.release();
        }
        scene_.clear();
        free_paths_ = 0;
    }

    std::uint64_t room() const {
        return std::min<std::uint64_t>(GpuBudget::here().cap, properties_.totalGlobalMem);
    }

    std::uint64_t tray_room() const { return std::min(kMostTrayBytes, room() / 16); }

    // A scene is not to blame if it is small beside what other processes, or the images, have
    // taken.
    [[noreturn]] void blame_for(const OutOfGpuMemory& error) const {
        const std::uint64_t room = this->room();
        const std::uint64_t needed = bytes_of(*current_);
        const std::uint64_t rest = plane_bytes_ + kFewestPaths * kBytesPerPath;
        if (rest < room && needed > (room - rest) / 2) {
            throw InputError(fmt::format(
                "the scene takes {} MiB, and does not fit with its frames in the {} MiB {}",
                (needed >> 20) + 1, room >> 20,
                room == GpuBudget::here().cap ? "that --gpu-memory allows" : "of the GPU"));
        }
        throw RunError(fmt::format(
            "{}. {}", error.what(),
            rest < room ? "If processes share this GPU, give each its part with --gpu-memory"
                        : fmt::format("A frame alone takes {} MiB", (rest >> 20) + 1)));
    }

    bool fill(ReadbackSlot& tray, const RenderParams& params, std::span<const PassFormat> kinds,
              const std::atomic<bool>& stop) {
        RenderBuffers render_buffers(params, kinds);
        tray.starts = {0};
        for (const PassImage& plane : render_buffers.images)
            tray.starts.push_back(tray.starts.back() + (plane.bytes.size() + 255) / 256 * 256);
        plane_bytes_ = tray.starts.back();
        auto* pixels = tray.painted.reserve<uint8_t>(plane_bytes_);
        auto* copy = tray.copied.reserve<uint8_t>(plane_bytes_);
        for (std::size_t i = 0; i < kinds.size(); ++i)
            render_buffers.buffers.each[i].values = pixels + tray.starts[i];

        const bool is_sampled = render_buffers.has_color || render_buffers.has_features;
        const CudaStream* stream = tracer_.trace(scene_.view(), params, render_buffers,
                                                 is_sampled ? capacity_for(params) : 0, stop);
        if (stream == nullptr) return false;
        stream->download(copy, pixels, plane_bytes_);
        tray.copy_end.record(stream->get());
        tray.planes = std::move(render_buffers.images);
        return true;
    }

    // On a card that is small or shared, the waves take no more than half of the free memory.
    uint32_t capacity_for(const RenderParams& params) {
        if (free_paths_ == 0) {
            std::size_t free = 0;
            std::size_t total = 0;
            check_cuda(cudaMemGetInfo(&free, &total), "cannot query the GPU's memory");
            free_paths_ = free / 2 / kBytesPerPath;
        }
        const std::uint64_t wanted = std::min<std::uint64_t>(
            std::uint64_t{params.width} * params.height * params.samples, options_.wave_paths);
        if (capped_paths() < std::min<std::uint64_t>(wanted, kAmplePaths)) scene_.drop_idle();
        const std::uint64_t paths =
            std::min({std::uint64_t{options_.wave_paths}, free_paths_, capped_paths()});
        if (paths < std::min<std::uint64_t>(wanted, kFewestPaths))
            throw OutOfGpuMemory("the GPU has no memory left for paths");
        return static_cast<uint32_t>(paths);
    }

    // Room is left for more trays, or the next shot would have to free the scene to get one.
    std::uint64_t capped_paths() const {
        constexpr std::uint64_t kCounterBytes = 256 << 10;  // and the rounding of the arrays
        const GpuBudget& budget = GpuBudget::here();
        const std::uint64_t left = budget.cap - (budget.used - tracer_.bytes());
        const std::uint64_t kept = kCounterBytes + tray_room();
        return (std::max(left, kept) - kept) / kBytesPerPath;
    }

    CudaOptions options_;
    cudaDeviceProp properties_;  // initialising it selects the device, so it precedes all resources
    CudaStream stream_;          // for uploads

    std::uint64_t free_paths_ = 0;
    std::uint64_t plane_bytes_ = 0;
    std::shared_ptr<const FlatScene> current_;
    CudaScene scene_;
    std::list<ReadbackSlot> trays_, spare_trays_;
    CudaTracer tracer_;
};

}  // namespace

std::unique_ptr<Device> open_cuda_device(const CudaOptions& options) {
    return std::make_unique<CudaDevice>(options);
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
