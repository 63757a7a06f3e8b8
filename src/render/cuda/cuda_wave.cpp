#include "render/cuda/cuda_wave.h"

namespace raymill {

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
    wave.sorted = reinterpret_cast<uint32_t*>(memory);
    return wave;
}

void follow_paths(const WaveLaunch& launch, const ReplayView* replay) {
    for (uint32_t bounce = 0; bounce < kWavefrontBounces; ++bounce) {
        replay != nullptr ? launch_record(launch, *replay, bounce) : launch_shade(launch, bounce);
        if (bounce == launch.params.bounces) return;
        launch_trace(launch, bounce + 1,
                     replay != nullptr ? static_cast<float>(light_mark(bounce)) : 0);
    }
    replay != nullptr ? launch_finish(launch, *replay, kWavefrontBounces)
                      : launch_finish(launch, kWavefrontBounces);
}

}  // namespace raymill
