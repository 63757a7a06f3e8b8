#include "render/cuda/cuda_wave.h"

namespace raymill {
namespace {

// Launching an empty bounce costs less than asking whether it is empty, but not hundreds of times.
constexpr uint32_t kBouncesBetweenChecks = 16;

}  // namespace

WaveMemory lay_out_wave(Vec4* memory, std::size_t stride) {
    const auto take = [&]<class Entry>(Entry*& array) {
        static_assert(sizeof(Entry) == sizeof(Vec4));
        array = reinterpret_cast<Entry*>(memory);
        memory += stride;
    };
    WaveMemory wave{};
    for (PathQueue& queue : wave.paths) {
        take(queue.origins);
        take(queue.directions);
        take(queue.throughputs);
    }
    take(wave.shadows.origins);
    take(wave.shadows.directions);
    take(wave.shadows.radiances);
    take(wave.hits);
    take(wave.samples);
    return wave;
}

void follow_paths(const WaveLaunch& launch, const CudaStream& stream, Heartbeat& heartbeat,
                  const ReplayView* replay) {
    for (uint32_t bounce = 0;; ++bounce) {
        if (replay != nullptr) {
            launch_record(launch, *replay, bounce);
        } else {
            launch_shade(launch, bounce);
        }
        if (bounce == launch.params.bounces) return;
        launch_trace(launch, bounce + 1,
                     replay != nullptr ? static_cast<float>(light_mark(bounce)) : 0);
        if ((bounce + 1) % kBouncesBetweenChecks == 0) {
            BounceCounters next{};
            stream.wait();
            stream.download(&next, launch.memory.counters + bounce + 1, 1);
            stream.wait();
            heartbeat.beat();
            if (next.paths == 0) return;
        }
    }
}

}  // namespace raymill
