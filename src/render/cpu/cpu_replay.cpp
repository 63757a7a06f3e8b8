#include "render/cpu/cpu_replay.h"

#include "base/parallel.h"
#include "base/profile_range.h"
#include "kernels/gradient/replay.h"
#include "render/waves.h"

namespace raymill {
namespace {

// The sums are rounded after each wave, so its size is fixed, whatever the number of cores.
constexpr uint32_t kCpuWavePaths = 1u << 18;
constexpr uint32_t kReplayedPerTask = 1024;

struct CpuWave {
    const SceneView& scene;
    const RenderParams& params;
    const ReplayView& replay;
    Wave wave;
    Vec4* samples;
    const std::atomic<bool>& stop;

    // Calls `work` with the task's number, and the first and the end of its slots.
    template <class Work>
    void for_each_task(const Work& work) const {
        parallel_for((wave.paths() - 1) / kReplayedPerTask + 1, [&](std::size_t task) {
            const auto first = static_cast<uint32_t>(task) * kReplayedPerTask;
            if (!stop)
                work(static_cast<uint32_t>(task), first,
                     std::min(first + kReplayedPerTask, wave.paths()));
        });
    }

    template <KernelFeatures features>
    void record_and_replay() const {
        for_each_task([&](uint32_t /*task*/, uint32_t first, uint32_t end) {
            float brightest = 0;
            for (uint32_t slot = first; slot < end; ++slot) {
                samples[slot] =
                    record_path<features>(scene, replay, view_pixel(params, wave.pixel_of(slot)),
                                          wave.sample_of(slot), slot, brightest);
            }
            atomic_raise(replay.brightest, std::bit_cast<uint32_t>(brightest));
        });
        for_each_task([&](uint32_t task, uint32_t first, uint32_t end) {
            const GradientSums sums{replay.parameters, replay.term_bounds(), task % kSumCopies};
            for (uint32_t slot = first; slot < end; ++slot) {
                const ViewPixel at = view_pixel(params, wave.pixel_of(slot));
                PathReplay<features, true>(scene, replay, sums, at, wave.sample_of(slot), slot,
                                           samples[slot])
                    .run();
            }
        });
    }
};

}  // namespace

bool replay_on_cpu(const SceneSnapshot& scene, const BatchRequest& batch,
                   const GradientRequest& request, const std::atomic<bool>& stop) {
    const ProfileRange range("replay");
    std::vector<FixedSum> sums(GradientTables::count_sums(request));
    const GradientTables tables(request, scene, sums.data());
    const AdjointBounds bounds = request.images.bounds.get().of_one_sample(batch.settings.samples);
    FixedSum* const map_sums = tables.parameters[request.environment.map].sums;
    const SceneView view = scene.view();
    for (ViewGroup& group : group_views(batch, scene.geometry->origin)) {
        RenderParams& params = group.params;
        if (!group.views.empty()) params.views = group.views.data();
        if (request.images.adjoints.color == nullptr) params.bounces = 0;
        const WavePlan plan(params.pixel_count(), params.samples, kCpuWavePaths);
        std::vector<Hit> tape(std::size_t{plan.most_paths()} * kTapedVertices);
        std::vector<Vec4> samples(plan.most_paths());
        for (Wave wave = plan.first(); wave.pixel_count > 0; wave = plan.after(wave)) {
            uint32_t brightest = 0;
            const auto hot_cells = map_sums != nullptr ? std::make_unique<HotCells>() : nullptr;
            const ReplayView replay{request.images.adjoints,
                                    scene.materials->parameters.data(),
                                    request.environment,
                                    tables.parameters.data(),
                                    tape.data(),
                                    plan.most_paths(),
                                    &brightest,
                                    bounds,
                                    hot_cells.get()};
            const CpuWave work{view, params, replay, wave, samples.data(), stop};
            with_variant<feature::gloss, feature::all_but_interiors, feature::all>(
                view.features,
                [&]<KernelFeatures features>() { work.record_and_replay<features>(); });
            if (stop) return false;

            for (uint32_t corner = 0; hot_cells && corner < HotCells::kCorners; ++corner)
                hot_cells->merge(corner, view.lights.environment, map_sums);
            std::ranges::for_each(tables.constants, flush_constant);
            std::fill_n(sums.begin(), tables.sums_of_constants, 0);
            for (const ArrayOutput& array : tables.arrays) {
                parallel_for_each(array.rows, [&](std::size_t index) {
                    flush_row(array, replay.term_bounds(), static_cast<uint32_t>(index));
                });
            }
        }
    }
    return true;
}

}  // namespace raymill
