#include "render/cuda/cuda_wave.h"

namespace raymill {

WaveMemory lay_out_wave(Vec4* memory, std::size_t stride, const WaveNeeds& needs) {
    const auto take = [&]<class Entry>(Entry*& array) {
        static_assert(sizeof(Entry) % sizeof(Vec4) == 0);
        array = reinterpret_cast<Entry*>(memory);
        memory = reinterpret_cast<Vec4*>(array + stride);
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
    if (needs.histories) take(wave.paths[0].histories);
    wave.paths[1].histories = wave.paths[0].histories;
    if (needs.first_scatterings) take(wave.first_scatterings);
    wave.sorted = reinterpret_cast<uint32_t*>(memory);
    return wave;
}

void follow_paths(const WaveLaunch& launch, const ReplayView* replay) {
    for (uint32_t bounce = 0; bounce < kWavefrontBounces; ++bounce) {
        if (replay != nullptr) {
            launch_record(launch, *replay, bounce);
        } else if (bounce == 0 && launch.memory.first_scatterings != nullptr) {
            launch_split(launch);
        } else {
            launch_shade(launch, bounce);
        }
        if (bounce == launch.params.bounces) return;
        const float mark = replay != nullptr ? static_cast<float>(light_mark(bounce)) : 0;
        launch_trace(launch, bounce + 1, mark);
        if (uses(launch.scene.features, feature::panes))
            launch_pane_shadows(launch, bounce + 1, mark);
    }
    replay != nullptr ? launch_finish(launch, *replay, kWavefrontBounces)
                      : launch_finish(launch, kWavefrontBounces);
}

}  // namespace raymill
