#include "render/cuda_tracer.h"

namespace raymill {
namespace {

// Launching an empty bounce costs less than asking whether it is empty, but not hundreds of times.
constexpr uint32_t kBouncesBetweenChecks = 16;

// Fewer paths than this leave much of a GPU idle.
constexpr std::uint64_t kSmallWave = 1u << 21;

}  // namespace

CudaTracer::CudaTracer(uint32_t multiprocessors, Pulse& pulse)
    : multiprocessors_(multiprocessors), pulse_(pulse) {
    lanes_[0].stream.clear(other_rays_.reserve<unsigned long long>(1), sizeof(unsigned long long));
    wait();
}

uint32_t CudaTracer::lanes_for(std::uint64_t paths, uint32_t capacity) {
    const bool is_small = paths <= kSmallWave && paths * kWavesAhead <= capacity;
    return is_small ? uint32_t{kWavesAhead} : std::min(2u, capacity);
}

const CudaStream* CudaTracer::trace(const SceneView& scene, const Shot& shot, const Easel& easel,
                                    uint32_t capacity, const std::atomic<bool>& stop) {
    const CudaStream* stream = &lanes_[0].stream;
    if (easel.has_color || easel.has_features) {
        const WavePlan plan = make_room(shot, easel, capacity);
        for (Wave wave = plan.first(); wave.pixel_count > 0; wave = plan.after(wave)) {
            wave_ends_[waves_ % kWavesAhead].wait();
            pulse_.beat();
            if (stop) return nullptr;
            stream = &send(scene, shot, easel, wave);
        }
    }
    if (stop) return nullptr;
    if (easel.has_labels) {
        launch_labels(stream->get(), scene, shot, easel.canvases);
        camera_rays_ += std::uint64_t{shot.width} * shot.height;
    }
    return stream;
}

WavePlan CudaTracer::make_room(const Shot& shot, const Easel& easel, uint32_t capacity) {
    const uint32_t pixels = shot.width * shot.height;
    const uint32_t lanes = lanes_for(std::uint64_t{pixels} * shot.samples, capacity);
    const WavePlan plan(pixels, shot.samples, capacity / lanes);
    const std::size_t stride =
        (std::size_t{plan.most_paths()} + 31) / 32 * 32;  // whole cache lines
    if (stride > stride_) {
        wait();
        queues_.reserve<Vec4>(lanes * stride * kWaveArrays);
        lane_count_ = lanes;
        stride_ = stride;
    }
    // Sums are carried only from one wave of a pixel's samples to the next.
    const uint32_t carried = plan.first().sample_count < shot.samples ? plan.most_pixels() : 0;
    sums_.reserve<PixelSum>(carried);
    feature_sums_.reserve<FeatureSum>(easel.has_features ? carried : 0);
    return plan;
}

const CudaStream& CudaTracer::send(const SceneView& scene, const Shot& shot, const Easel& easel,
                                   const Wave& wave) {
    const auto lane = static_cast<uint32_t>(waves_ % lane_count_);
    const CudaStream& stream = lanes_[lane].stream;
    const WaveMemory memory = memory_of(lane, shot.bounces);
    const Launch launch{stream.get(), multiprocessors_, scene, shot, memory, easel.canvases, wave};
    launch_camera(launch);
    if (easel.has_features) {
        features_end_.hold_back(stream.get());
        launch_features(launch, feature_sums_.data<FeatureSum>());
        features_end_.mark(stream.get());
    }
    if (easel.has_color) follow_paths(launch, stream);
    wave_ends_[(waves_ + kWavesAhead - 1) % kWavesAhead].hold_back(stream.get());
    if (easel.has_color) launch_film(launch, sums_.data<PixelSum>());
    wave_ends_[waves_++ % kWavesAhead].mark(stream.get());
    camera_rays_ += wave.paths();
    return stream;
}

WaveMemory CudaTracer::memory_of(uint32_t lane, uint32_t bounces) {
    Vec4* next = queues_.data<Vec4>() + lane * stride_ * kWaveArrays;
    const auto take = [&]<class Entry>(Entry*& array) {
        static_assert(sizeof(Entry) == sizeof(Vec4));
        array = reinterpret_cast<Entry*>(next);
        next += stride_;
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
    memory.rays = other_rays_.data<unsigned long long>();
    memory.counters = lanes_[lane].counters.reserve<BounceCounters>(bounces + 2);
    lanes_[lane].stream.clear(memory.counters, (bounces + 2) * sizeof(BounceCounters));
    return memory;
}

// From the hits of the camera rays on.
void CudaTracer::follow_paths(const Launch& launch, const CudaStream& stream) {
    for (uint32_t bounce = 0;; ++bounce) {
        launch_shade(launch, bounce);
        if (bounce == launch.shot.bounces) return;
        launch_trace(launch, bounce + 1);
        if ((bounce + 1) % kBouncesBetweenChecks == 0) {
            BounceCounters next{};
            stream.wait();
            stream.download(&next, launch.memory.counters + bounce + 1, 1);
            stream.wait();
            pulse_.beat();
            if (next.paths == 0) return;
        }
    }
}

void CudaTracer::wait() {
    for (uint32_t lane = 0; lane < lane_count_; ++lane) {
        lanes_[lane].stream.wait();
        pulse_.beat();
    }
}

std::uint64_t CudaTracer::rays_traced() {
    unsigned long long others = 0;
    wait();
    lanes_[0].stream.download(&others, other_rays_.data<unsigned long long>(), 1);
    lanes_[0].stream.wait();
    return camera_rays_ + others;
}

std::size_t CudaTracer::bytes() const {
    return queues_.bytes() + sums_.bytes() + feature_sums_.bytes();
}

void CudaTracer::release() {
    for (CudaBuffer* buffer : {&queues_, &sums_, &feature_sums_}) buffer->release();
    stride_ = 0;
}

}  // namespace raymill
