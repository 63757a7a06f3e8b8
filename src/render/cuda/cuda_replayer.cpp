#include "render/cuda/cuda_replayer.h"

#include "render/waves.h"

namespace raymill {
namespace {

// The sums are rounded after each wave. So that gradients repeat, a wave's size follows the cap on
// memory alone, and never what happens to be free.
constexpr uint32_t kMostReplayPaths = 1u << 21;
constexpr uint32_t kFewestReplayPaths = 1u << 13;
constexpr std::size_t kReplaySlots = 2;

WaveNeeds replay_needs(KernelFeatures features) { return {uses(features, feature::of_interiors)}; }

// All of these are cleared before each wave.
struct ReplayCounters {
    unsigned long long rays;
    uint32_t brightest;
    BounceCounters bounces[kWavefrontBounces + 1];
    BounceCounters replayed[kTapedVertices + 1];
};

}  // namespace

CudaReplayer::CudaReplayer(uint32_t multiprocessors, GpuBudget& budget, Heartbeat& heartbeat,
                           const CudaStream& stream)
    : multiprocessors_(multiprocessors),
      budget_(budget),
      heartbeat_(heartbeat),
      stream_(stream),
      sums_(budget),
      hot_cells_(budget) {}

FixedSum* CudaReplayer::reserve(std::size_t sums, KernelFeatures features) {
    const std::size_t words = replay_needs(features).words() + kTapedVertices;
    wave_paths_ = kMostReplayPaths;
    while (wave_paths_ > kFewestReplayPaths &&
           kReplaySlots * wave_paths_ * words * sizeof(Vec4) > budget_.cap / 4)
        wave_paths_ /= 2;
    while (slots_.size() < kReplaySlots)
        slots_.push_back({CudaBuffer(budget_), CudaBuffer(budget_)});
    for (Slot& slot : slots_) {
        if (wave_paths_ * words * sizeof(Vec4) > slot.queues.bytes()) {
            slot.recorded.wait();
            slot.replayed.wait();
        }
        slot.queues.reserve<Vec4>(wave_paths_ * words);
        slot.counters.reserve<ReplayCounters>(1);
    }
    hot_cells_.reserve<HotCells>(1);

    // Each flush leaves the sums at 0.
    if (sums * sizeof(FixedSum) > sums_.bytes()) {
        stream_.wait();
        stream_.clear(sums_.reserve<FixedSum>(sums), sums * sizeof(FixedSum));
    }
    return sums_.data<FixedSum>();
}

void CudaReplayer::start_after(const CudaEvent& event) const {
    for (const Slot& slot : slots_) event.stream_wait(slot.stream.get());
}

bool CudaReplayer::replay(const Inputs& inputs, const RenderParams& params,
                          const std::atomic<bool>& stop) {
    const WavePlan plan(params.pixel_count(), params.samples, wave_paths_);
    std::deque<RecordedWave> recorded;
    for (Wave wave = plan.first(); wave.pixel_count > 0 || !recorded.empty();) {
        heartbeat_.beat();
        if (stop) return false;
        if (wave.pixel_count > 0 && recorded.size() < slots_.size()) {
            recorded.push_back(record(inputs, params, wave));
            wave = plan.after(wave);
        } else {
            replay_recorded(inputs, params, recorded.front());
            recorded.pop_front();
        }
    }
    return true;
}

CudaReplayer::RecordedWave CudaReplayer::record(const Inputs& inputs, const RenderParams& params,
                                                const Wave& wave) {
    const Slot& slot = slots_[records_++ % slots_.size()];
    auto* counters = slot.counters.data<ReplayCounters>();
    const WaveNeeds needs = replay_needs(inputs.scene.features);
    WaveMemory memory = lay_out_wave(slot.queues.data<Vec4>(), wave_paths_, needs);
    memory.counters = counters->bounces;
    memory.rays = &counters->rays;
    ReplayView replay = inputs.replay;
    replay.tape = slot.queues.data<Hit>() + std::size_t{wave_paths_} * needs.words();
    replay.tape_stride = wave_paths_;
    replay.brightest = &counters->brightest;

    const PassBuffers no_buffers{};
    const WaveLaunch launch{
        slot.stream.get(), multiprocessors_, inputs.scene, params, memory, no_buffers, wave};
    slot.replayed.stream_wait(slot.stream.get());
    slot.stream.clear(counters, sizeof(ReplayCounters));
    launch_camera(launch);
    follow_paths(launch, &replay);
    slot.recorded.record(slot.stream.get());
    return {slot, wave, memory, replay};
}

void CudaReplayer::replay_recorded(const Inputs& inputs, const RenderParams& params,
                                   RecordedWave recorded) {
    ReplayView& replay = recorded.replay;
    replay.bounds = inputs.images.bounds.get().of_one_sample(params.samples);
    const CudaEvent& end = wave_ends_[replays_++ % wave_ends_.size()];
    end.wait();

    const GradientTables& tables = inputs.tables;
    FixedSum* const map_sums = tables.parameters[replay.environment.map].sums;
    replay.hot_cells = hot_cells_.data<HotCells>();
    if (map_sums != nullptr) stream_.clear(replay.hot_cells, sizeof(HotCells));

    const PassBuffers no_buffers{};
    recorded.slot.recorded.stream_wait(stream_.get());
    launch_replay({stream_.get(), multiprocessors_, inputs.scene, params, recorded.memory,
                   no_buffers, recorded.wave},
                  replay, recorded.slot.counters.data<ReplayCounters>()->replayed);
    if (map_sums != nullptr)
        launch_merge(stream_.get(), replay.hot_cells, inputs.scene.lights.environment, map_sums);
    for (const ArrayOutput& array : tables.arrays) launch_flush(stream_.get(), array, replay);
    if (!tables.constants.empty()) {
        launch_flush(stream_.get(), inputs.constants,
                     static_cast<uint32_t>(tables.constants.size()));
        stream_.clear(sums_.data<FixedSum>(), tables.sums_of_constants * sizeof(FixedSum));
    }
    recorded.slot.replayed.record(stream_.get());
    end.record(stream_.get());
}

void CudaReplayer::wait() const {
    for (const Slot& slot : slots_) slot.recorded.wait();
}

void CudaReplayer::release() {
    slots_.clear();
    sums_.release();
    hot_cells_.release();
}

}  // namespace raymill
