#include "render/cuda/cuda_replayer.h"

#include "render/waves.h"

namespace raymill {
namespace {

// The sums are rounded after each wave. So that gradients repeat, a wave's size follows the cap on
// memory alone, and never what happens to be free.
constexpr uint32_t kMostReplayPaths = 1u << 22;
constexpr uint32_t kFewestReplayPaths = 1u << 14;

constexpr std::size_t kReplayArrays = kWaveArrays + kTapedVertices;

// All of these are cleared before each wave.
struct ReplayCounters {
    unsigned long long rays;
    uint32_t brightest;
    BounceCounters bounces[1024 + 2];
    BounceCounters replayed[kTapedVertices + 1];
};

}  // namespace

CudaReplayer::CudaReplayer(uint32_t multiprocessors, GpuBudget& budget, Heartbeat& heartbeat,
                           const CudaStream& stream)
    : multiprocessors_(multiprocessors),
      budget_(budget),
      heartbeat_(heartbeat),
      stream_(stream),
      queues_(budget),
      counters_(budget),
      sums_(budget) {}

FixedSum* CudaReplayer::reserve(std::size_t sums) {
    wave_paths_ = kMostReplayPaths;
    while (wave_paths_ > kFewestReplayPaths &&
           wave_paths_ * kReplayArrays * sizeof(Vec4) > budget_.cap / 4)
        wave_paths_ /= 2;
    queues_.reserve<Vec4>(wave_paths_ * kReplayArrays);
    counters_.reserve<ReplayCounters>(1);

    // Each flush leaves the sums at 0.
    if (sums * sizeof(FixedSum) > sums_.bytes()) {
        stream_.wait();
        stream_.clear(sums_.reserve<FixedSum>(sums), sums * sizeof(FixedSum));
    }
    return sums_.data<FixedSum>();
}

bool CudaReplayer::replay(const SceneView& scene, const RenderParams& params, ReplayView replay,
                          const GradientTables& tables, const ConstantOutput* constants,
                          const std::atomic<bool>& stop) {
    auto* counters = counters_.data<ReplayCounters>();
    WaveMemory memory = lay_out_wave(queues_.data<Vec4>(), wave_paths_);
    memory.counters = counters->bounces;
    memory.rays = &counters->rays;
    replay.tape = queues_.data<Hit>() + std::size_t{wave_paths_} * kWaveArrays;
    replay.tape_stride = wave_paths_;
    replay.brightest = &counters->brightest;

    const PassBuffers no_buffers{};
    const WavePlan plan(params.pixel_count(), params.samples, wave_paths_);
    for (Wave wave = plan.first(); wave.pixel_count > 0; wave = plan.after(wave)) {
        const CudaEvent& end = wave_ends_[waves_++ % wave_ends_.size()];
        end.wait();
        heartbeat_.beat();
        if (stop) return false;

        const WaveLaunch launch{stream_.get(), multiprocessors_, scene, params,
                                memory,        no_buffers,       wave};
        stream_.clear(counters, sizeof(ReplayCounters));
        launch_camera(launch);
        follow_paths(launch, stream_, heartbeat_, &replay);
        launch_replay(launch, replay, counters->replayed);
        for (const ArrayOutput& array : tables.arrays)
            launch_flush(stream_.get(), array, replay.brightest);
        if (!tables.constants.empty()) {
            launch_flush(stream_.get(), constants, static_cast<uint32_t>(tables.constants.size()));
            stream_.clear(sums_.data<FixedSum>(), tables.sums_of_constants * sizeof(FixedSum));
        }
        end.record(stream_.get());
    }
    return true;
}

void CudaReplayer::release() {
    for (CudaBuffer* buffer : {&queues_, &counters_, &sums_}) buffer->release();
}

}  // namespace raymill
