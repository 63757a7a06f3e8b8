#include "render/cuda/cuda_tracer.h"

namespace raymill {
namespace {

// Fewer paths than this leave much of a GPU idle.
constexpr std::uint64_t kSmallWave = 1u << 21;

WaveNeeds needs_of(const SceneView& scene, const RenderBuffers& render_buffers) {
    return {uses(scene.features, feature::of_interiors), render_buffers.has_light_passes};
}

}  // namespace

CudaTracer::CudaTracer(uint32_t multiprocessors, GpuBudget& budget, Heartbeat& heartbeat)
    : multiprocessors_(multiprocessors),
      heartbeat_(heartbeat),
      queues_(budget),
      sums_(budget),
      feature_sums_(budget),
      other_rays_(budget) {
    while (slots_.size() < kWavesAhead) slots_.push_back({{}, CudaBuffer(budget)});
    slots_[0].stream.clear(other_rays_.reserve<unsigned long long>(1), sizeof(unsigned long long));
    wait();
}

uint32_t CudaTracer::slots_for(std::uint64_t paths, uint32_t capacity) {
    const bool is_small = paths <= kSmallWave && paths * kWavesAhead <= capacity;
    return is_small ? uint32_t{kWavesAhead} : std::min(2u, capacity);
}

void CudaTracer::start_after(const CudaEvent& event) const {
    for (const StreamSlot& slot : slots_) event.stream_wait(slot.stream.get());
}

const CudaStream* CudaTracer::trace(const SceneView& scene, const RenderParams& params,
                                    const RenderBuffers& render_buffers, uint32_t capacity,
                                    const std::atomic<bool>& stop) {
    const CudaStream* stream = &slots_[0].stream;
    if (render_buffers.has_color || render_buffers.has_features) {
        const WavePlan plan =
            make_room(params, render_buffers, needs_of(scene, render_buffers), capacity);
        for (Wave wave = plan.first(); wave.pixel_count > 0; wave = plan.after(wave)) {
            wave_ends_[waves_ % kWavesAhead].wait();
            heartbeat_.beat();
            if (stop) return nullptr;
            stream = &send(scene, params, render_buffers, wave);
        }
    }
    if (stop) return nullptr;
    if (render_buffers.has_labels) {
        launch_labels(stream->get(), scene, params, render_buffers.buffers);
        camera_rays_ += params.pixel_count();
    }
    return stream;
}

WavePlan CudaTracer::make_room(const RenderParams& params, const RenderBuffers& render_buffers,
                               const WaveNeeds& needs, uint32_t capacity) {
    // Paths that take more memory are fewer. The larger sums of the light passes take a word more.
    const std::size_t words = std::max(words_, needs.words() + (needs.first_scatterings ? 1 : 0));
    capacity = static_cast<uint32_t>((capacity * std::uint64_t{kWaveArrays} + words - 1) / words);
    const uint32_t pixels = params.pixel_count();
    const uint32_t slots = slots_for(std::uint64_t{pixels} * params.samples, capacity);
    const WavePlan plan(pixels, params.samples, capacity / slots);
    const std::size_t stride =
        (std::size_t{plan.most_paths()} + 31) / 32 * 32;  // whole cache lines
    if (stride > stride_ || words > words_) {
        wait();
        stride_ = 0;  // If there is too little memory, the old arrays are gone too.
        queues_.reserve<Vec4>(slots * stride * words);
        words_ = words;
        slot_count_ = slots;
        stride_ = stride;
    }
    // Sums are carried only from one wave of a pixel's samples to the next.
    const uint32_t carried = plan.first().sample_count < params.samples ? plan.most_pixels() : 0;
    sums_.reserve<std::byte>(carried *
                             (needs.first_scatterings ? sizeof(LightPassSum) : sizeof(PixelSum)));
    feature_sums_.reserve<FeatureSum>(render_buffers.has_features ? carried : 0);
    return plan;
}

const CudaStream& CudaTracer::send(const SceneView& scene, const RenderParams& params,
                                   const RenderBuffers& render_buffers, const Wave& wave) {
    const auto slot = static_cast<uint32_t>(waves_ % slot_count_);
    const CudaStream& stream = slots_[slot].stream;
    const WaveMemory memory = memory_of(slot, needs_of(scene, render_buffers));
    const WaveLaunch launch{stream.get(), multiprocessors_,       scene, params,
                            memory,       render_buffers.buffers, wave};
    launch_camera(launch);
    if (render_buffers.has_features) {
        features_end_.stream_wait(stream.get());
        launch_features(launch, feature_sums_.data<FeatureSum>());
        features_end_.record(stream.get());
    }
    if (render_buffers.has_color) follow_paths(launch);
    wave_ends_[(waves_ + kWavesAhead - 1) % kWavesAhead].stream_wait(stream.get());
    if (render_buffers.has_light_passes) {
        launch_split_film(launch, sums_.data<LightPassSum>());
    } else if (render_buffers.has_color) {
        launch_film(launch, sums_.data<PixelSum>());
    }
    wave_ends_[waves_++ % kWavesAhead].record(stream.get());
    camera_rays_ += wave.paths();
    return stream;
}

WaveMemory CudaTracer::memory_of(uint32_t slot, const WaveNeeds& needs) {
    WaveMemory memory =
        lay_out_wave(queues_.data<Vec4>() + slot * stride_ * words_, stride_, needs);
    memory.rays = other_rays_.data<unsigned long long>();
    memory.counters = slots_[slot].counters.reserve<BounceCounters>(kWavefrontBounces + 1);
    slots_[slot].stream.clear(memory.counters, (kWavefrontBounces + 1) * sizeof(BounceCounters));
    return memory;
}

void CudaTracer::wait() {
    for (uint32_t slot = 0; slot < slot_count_; ++slot) {
        slots_[slot].stream.wait();
        heartbeat_.beat();
    }
}

std::uint64_t CudaTracer::rays_traced() {
    unsigned long long others = 0;
    wait();
    slots_[0].stream.download(&others, other_rays_.data<unsigned long long>(), 1);
    slots_[0].stream.wait();
    return camera_rays_ + others;
}

std::size_t CudaTracer::bytes() const {
    return queues_.bytes() + sums_.bytes() + feature_sums_.bytes();
}

void CudaTracer::release() {
    for (CudaBuffer* buffer : {&queues_, &sums_, &feature_sums_}) buffer->release();
    stride_ = 0;
    words_ = kWaveArrays;
}

}  // namespace raymill
