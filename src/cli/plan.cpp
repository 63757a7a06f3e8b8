#include <CLI/CLI.hpp>
#include <iostream>

#include "base/error.h"
#include "base/text.h"
#include "cli/commands.h"
#include "dataset/header.h"
#include "dataset/summary.h"
#include "frames/frame_loader.h"
#include "pipeline/job_request.h"
#include "pipeline/outcome.h"

namespace raymill {
namespace {

struct PlanOptions {
    JobRequest job;
    std::filesystem::path dataset;  // whose kept lists to use, if any
    bool summary_only = false;
    std::optional<std::string> scene;  // the id of the frame to print as a job
};

std::string job_of_frame(const Job& job, const std::string& id, FrameLoader& loader) {
    const FrameSet one = in_context("--scene", [&] { return select_frames(id, job); });
    if (one.size() > 1) throw InputError("--scene: takes the id of one frame");
    const FrameTask task = loader.load(one[0]);
    if (!task.error.empty()) throw InputError(task.error);
    return lone_job(job, task.frame, loader.measure(), loader.record_motion());
}

// Returns how many frames cannot be rendered.
std::uint64_t print_plan(const PlanOptions& options) {
    if (!options.dataset.empty()) read_layout(options.dataset);  // to refuse a mistyped folder
    const Job job = open_job(options.job, options.dataset);
    AssetCache cache = open_cache(options.job);
    FrameLoader loader(job, cache, FrameLoader::Purpose::plan, job.draws > 1);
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
        print_line(task.error.empty() ? plan_record(job, task.frame, *task.scene.record)
                                      : failure_record(job, task.frame, task.error, std::nullopt));
    }
    return failed;
}

Outcome run_plan(const PlanOptions& options) {
    const std::uint64_t failed = print_plan(options);
    if (failed == 0) return {};
    return {ExitCode::frames_failed,
            count_of(failed, "frame") + " would fail; each one's line says why"};
}

}  // namespace

Command add_plan_command(CLI::App& app) {
    const auto options = std::make_shared<PlanOptions>();
    CLI::App* parser = app.add_subcommand("plan", "Print a JSON line for each frame; needs no GPU");
    add_job_options(*parser, options->job);
    parser->add_flag("--summary", options->summary_only,
                     "Print just the counts and the disk space, as JSON");
    parser
        ->add_option_function<std::string>(
            "--scene", [options](const std::string& id) { options->scene = id; },
            "Print a job that renders just this frame")
        ->excludes("--summary")
        ->excludes("--frames")
        ->type_name("ID");
    parser
        ->add_option("-o,--output", options->dataset,
                     "Take the file lists that this dataset has kept")
        ->type_name("DIR");
    parser->footer(
        "Examples:\n"
        "  raymill plan job.json --summary\n"
        "  raymill plan job.json --frames 0-9\n"
        "  raymill plan job.json --scene 31 > frame31.json");
    return single_process_command(parser, Scope::first_rank,
                                  [options] { return run_plan(*options); });
}

}  // namespace raymill
