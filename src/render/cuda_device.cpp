#include <fmt/format.h>

#include "base/error.h"
#include "render/cuda_scene.h"
#include "render/device.h"
#include "render/easel.h"
#include "render/waves.h"

namespace raymill {
namespace {

// With its share of the sums, of which there is at most one for every 16 paths.
constexpr std::size_t kBytesPerPath =
    kWaveArrays * sizeof(Vec4) + (sizeof(PixelSum) + sizeof(FeatureSum)) / 16 + 1;

// Below the first, a frame would take ages. Below the second, the GPU is not full.
constexpr uint32_t kFewestPaths = 1u << 14;
constexpr uint32_t kAmplePaths = 1u << 22;

// Launching an empty bounce costs less than asking whether it is empty, but not hundreds of times.
constexpr uint32_t kBouncesBetweenChecks = 16;

// The host runs this far ahead of the GPU at most, so that it can stop soon when asked.
constexpr uint32_t kWavesBetweenWaits = 4;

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

class CudaDevice : public Device {
  public:
    explicit CudaDevice(const CudaOptions& options)
        : options_(options), properties_(select_device(options)) {}

    DeviceIdentity identity() const override {
        return {"GPU-" + uuid_of(properties_).substr(0, 8), properties_.name};
    }

    void load(std::shared_ptr<const FlatScene> scene) override {
        const Pulse::Busy busy(pulse);
        current_ = std::move(scene);
        with_room([&] { scene_.load(*current_, stream_); });
    }

    std::uint64_t uploads() const override { return scene_.uploads(); }

    std::optional<std::vector<Plane>> render(const Shot& shot, std::span<const CanvasKind> kinds,
                                             const std::atomic<bool>& stop) override {
        const Pulse::Busy busy(pulse);
        std::optional<std::vector<Plane>> planes;
        with_room([&] { planes = render_planes(shot, kinds, stop); });
        return planes;
    }

  private:
    // If memory runs out, it frees all and tries once more.
    template <class Work>
    void with_room(const Work& work) {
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

    void free_all() {
        wait();
        for (CudaBuffer* buffer : {&wave_, &sums_, &feature_sums_, &planes_}) buffer->release();
        scene_.clear();
        free_paths_ = 0;
    }

    // A scene is not to blame if it is small beside what other processes, or the images, have
    // taken.
    [[noreturn]] void blame_for(const OutOfGpuMemory& error) const {
        const std::uint64_t room =
            std::min<std::uint64_t>(GpuBudget::here().cap, properties_.totalGlobalMem);
        const std::uint64_t needed = gpu_bytes_of(*current_);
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

    void wait() {
        stream_.wait();
        pulse.beat();
    }

    std::optional<std::vector<Plane>> render_planes(const Shot& shot,
                                                    std::span<const CanvasKind> kinds,
                                                    const std::atomic<bool>& stop) {
        Easel easel(shot, kinds);
        std::vector<std::size_t> starts = {0};
        for (const Plane& plane : easel.planes)
            starts.push_back(starts.back() + (plane.bytes.size() + 255) / 256 * 256);
        plane_bytes_ = starts.back();
        auto* pixels = planes_.reserve<uint8_t>(plane_bytes_);
        for (std::size_t i = 0; i < kinds.size(); ++i)
            easel.canvases.each[i].values = pixels + starts[i];

        if (easel.has_labels) launch_labels(stream_.get(), scene_.view(), shot, easel.canvases);
        if (easel.has_color || easel.has_features) sample_pixels(shot, easel, stop);
        if (stop) return std::nullopt;

        auto* copy = host_planes_.reserve<uint8_t>(starts.back());
        stream_.download(copy, pixels, starts.back());
        wait();
        for (std::size_t i = 0; i < kinds.size(); ++i)
            std::copy_n(copy + starts[i], easel.planes[i].bytes.size(),
                        easel.planes[i].bytes.begin());
        return std::move(easel.planes);
    }

    void sample_pixels(const Shot& shot, const Easel& easel, const std::atomic<bool>& stop) {
        const WavePlan plan = plan_waves(shot.width * shot.height, shot.samples);
        const WaveMemory memory = reserve_wave(plan.most_paths(), shot.bounces);
        // Sums are carried only from one wave of a pixel's samples to the next.
        const uint32_t carried = plan.first().sample_count < shot.samples ? plan.most_pixels() : 0;
        auto* sums = sums_.reserve<PixelSum>(carried);
        auto* feature_sums = feature_sums_.reserve<FeatureSum>(easel.has_features ? carried : 0);

        uint32_t launched = 0;
        for (Wave wave = plan.first(); wave.pixel_count > 0; wave = plan.after(wave)) {
            if (++launched % kWavesBetweenWaits == 0) wait();
            if (stop) return;
            const Launch launch{
                stream_.get(), static_cast<uint32_t>(properties_.multiProcessorCount),
                scene_.view(), shot,
                memory,        easel.canvases,
                wave};
            check_cuda(cudaMemsetAsync(memory.counters, 0, counters_.bytes(), stream_.get()),
                       "the GPU failed");
            launch_camera(launch);
            launch_trace(launch, 0);
            if (easel.has_features) launch_features(launch, feature_sums);
            if (!easel.has_color) continue;
            follow_paths(launch);
            launch_film(launch, sums);
        }
    }

    // On a card that is small or shared, a wave takes no more than half of the free memory.
    WavePlan plan_waves(uint32_t pixels, uint32_t samples) {
        if (free_paths_ == 0) {
            std::size_t free = 0;
            std::size_t total = 0;
            check_cuda(cudaMemGetInfo(&free, &total), "cannot query the GPU's memory");
            free_paths_ = free / 2 / kBytesPerPath;
        }
        const std::uint64_t wanted =
            std::min<std::uint64_t>(std::uint64_t{pixels} * samples, options_.wave_paths);
        if (capped_paths() < std::min<std::uint64_t>(wanted, kAmplePaths)) scene_.drop_idle();
        const std::uint64_t paths = std::min({wanted, free_paths_, capped_paths()});
        if (paths < std::min<std::uint64_t>(wanted, kFewestPaths))
            throw OutOfGpuMemory("the GPU has no memory left for paths");
        return {pixels, samples, static_cast<uint32_t>(paths)};
    }

    std::uint64_t capped_paths() const {
        constexpr std::uint64_t kCounterBytes = 32 << 10;  // and the rounding of the arrays
        const GpuBudget& budget = GpuBudget::here();
        const std::uint64_t room =
            budget.cap - (budget.used - wave_.bytes() - sums_.bytes() - feature_sums_.bytes());
        return (std::max(room, kCounterBytes) - kCounterBytes) / kBytesPerPath;
    }

    WaveMemory reserve_wave(uint32_t paths, uint32_t bounces) {
        const std::size_t stride = (std::size_t{paths} + 31) / 32 * 32;  // whole cache lines
        Vec4* next = wave_.reserve<Vec4>(stride * kWaveArrays);
        const auto take = [&]<class Entry>(Entry*& array) {
            static_assert(sizeof(Entry) == sizeof(Vec4));
            array = reinterpret_cast<Entry*>(next);
            next += stride;
        };
        WaveMemory memory{};
        for (PathQueue& queue : memory.paths) {
            take(queue.origins);
            take(queue.directions);
            take(queue.throughputs);
        }
        take(memory.shadows.origins);
        take(memory.shadows.directions);
        take(memory.shadows.radiances);
        take(memory.hits);
        take(memory.samples);
        memory.counters = counters_.reserve<BounceCounters>(bounces + 2);
        return memory;
    }

    // From the hits of the camera rays on.
    void follow_paths(const Launch& launch) {
        const WaveMemory& memory = launch.memory;
        for (uint32_t bounce = 0;; ++bounce) {
            if (bounce > 0) launch_trace(launch, bounce);
            launch_shade(launch, bounce);
            if (bounce == launch.shot.bounces) return;
            if (launch.scene.lights.count > 0) launch_shadows(launch, bounce);
            if ((bounce + 1) % kBouncesBetweenChecks == 0) {
                BounceCounters next{};
                wait();
                stream_.download(&next, memory.counters + bounce + 1, 1);
                wait();
                if (next.paths == 0) return;
            }
        }
    }

    CudaOptions options_;
    cudaDeviceProp properties_;  // initialising it selects the device, so it precedes all resources
    CudaStream stream_;

    std::uint64_t free_paths_ = 0;
    std::uint64_t plane_bytes_ = 0;
    std::shared_ptr<const FlatScene> current_;
    CudaScene scene_;
    CudaBuffer wave_, counters_, sums_, feature_sums_, planes_;
    CudaBuffer host_planes_{CudaBuffer::Place::pinned_host};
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
