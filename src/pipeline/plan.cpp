#include "pipeline/plan.h"

#include <iostream>

#include "base/error.h"
#include "base/text.h"
#include "dataset/header.h"
#include "dataset/summary.h"
#include "pipeline/frame_loader.h"

namespace raymill {
namespace {

std::string job_of_frame(const Job& job, const std::string& id, FrameLoader& loader) {
    const FrameSet one = in_context("--scene", [&] { return select_frames(id, job); });
    if (one.size() > 1) throw InputError("--scene: takes the id of one frame");
    const FrameTask task = loader.load(one[0]);
    if (!task.error.empty()) throw InputError(task.error);
    return loader.lone_job(task.frame);
}

// Returns how many frames cannot be rendered.
std::uint64_t print_plan(const PlanOptions& options) {
    if (!options.dataset.empty()) read_layout(options.dataset);  // to refuse a mistyped folder
    const Job job = open_job(options.job, options.dataset);
    LoaderProcess process(options.job.limits, [] { return false; });
    AssetCache cache(options.job.loading, process.as_loader());
    FrameLoader loader(job, cache, FrameLoader::Purpose::plan);
    if (options.scene) {
        print_line(job_of_frame(job, *options.scene, loader));
        return 0;
    }
    const FrameSet frames =
        in_context("--frames", [&] { return select_frames(options.job.frames, job); });
    if (options.summary_only) {
        print_line(summary_json(job, frames.size()));
        return 0;
    }
    std::cerr << "raymill: " + summary_text(job, frames.size()) + '\n';
    std::uint64_t failed = 0;
    for (std::uint64_t i = 0; i < frames.size(); ++i) {
        const FrameTask task = loader.load(frames[i]);
        if (!task.error.empty()) ++failed;
        print_line(task.error.empty() ? plan_record(job, task.frame, task.scene->record)
                                      : failure_record(job, task.frame, task.error, std::nullopt));
    }
    return failed;
}

}  // namespace

Outcome run_plan(const PlanOptions& options, Team& team) {
    std::vector<std::uint64_t> failed = {0};
    Outcome outcome = together(team, [&] {
        if (team.is_leader()) failed[0] = print_plan(options);
    });
    team.sum(failed);
    if (outcome.failed() || failed[0] == 0) return outcome;
    return {ExitCode::frames_failed,
            count_of(failed[0], "frame") + " would fail; each one's line says why"};
}

}  // namespace raymill
