#include "pipeline/resume_state.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "base/version.h"
#include "dataset/journal/directory_scan.h"
#include "dataset/journal/manifest.h"
#include "pipeline/fault_isolation.h"
#include "pipeline/log.h"

namespace raymill {

Bundling bundling_of(const Layout& layout) {
    return layout.is_packed() ? Bundling{layout.frames_per_tar, false}
                              : Bundling{layout.order.frames_per_asset(), true};
}

Shard shard_of(const RenderOptions& options, const Launcher& launcher, const Job& job) {
    if (options.shard) return in_context("--shard", [&] { return Shard::parse(*options.shard); });
    // Tasks may split a job by --frames, but not if they would then share tar files.
    if (!launcher.last_array_index || (options.job.frames && job.frames_per_tar == 0)) return {};
    // Slurm cannot distinguish a whole array from a rerun of some of its indices, so the number of
    // shards cannot be inferred.
    throw InputError(
        fmt::format("a task of a job array needs --shard. For an array of "
                    "0-{}, add\n    --shard $SLURM_ARRAY_TASK_ID/{}\n"
                    "and keep that count when you run some of its indices again. If each task has "
                    "a job of its own, add --shard 0/1",
                    *launcher.last_array_index, *launcher.last_array_index + 1));
}

ResumeState::ResumeState(const RenderOptions& options, const Job& job, const Launcher& launcher,
                         const RankBinding& binding, InputLedger& ledger)
    : options_(options),
      job_(job),
      layout_(Layout::of(job)),
      asked_(layout_.order.schedule_indices_of(select_frames(options.job.frames, job))),
      index_(index_journals(options.output, layout_)) {
    const Shard shard = shard_of(options, launcher, job);
    const Shard task{static_cast<std::uint64_t>(launcher.task),
                     static_cast<std::uint64_t>(launcher.tasks)};
    const Bundling bundling = bundling_of(layout_);
    is_part_ = shard.count * task.count > 1;
    own_ = task.part_of(asked_ & shard.part_of(FrameSet::all(layout_.frames), bundling), bundling);

    first_renderer_ = first_renderer();
    ledger.start(std::move(index_.inputs));
    if (!binding.taken.empty()) isolate_faults(binding, ledger);
    std::erase_if(index_.entries, [&](const JournalIndex::Entry& entry) {
        return !own_.contains(layout_.order.schedule_index_of(entry.id));
    });
    deleted_ = forget_missing_frames(options.output, layout_, index_);
    pending_ = own_ - index_.schedule_indices(layout_.order, !options.retry_failed);
    index_ = {.journals = std::move(index_.journals)};
}

void ResumeState::isolate_faults(const RankBinding& binding, InputLedger& ledger) const {
    // Frames of one variant that were on the GPU together share a fault text, so it is isolated
    // once.
    std::set<std::string> confirmed;
    std::vector<std::pair<std::uint64_t, std::string>> culprits;
    for (const auto& [id, fault] : index_.faults) {
        if (index_.is_done(id) || confirmed.contains(fault)) continue;
        const bool has_failed = index_.find(id) != nullptr;
        const bool is_due = own_.contains(layout_.order.schedule_index_of(id)) &&
                            (!has_failed || options_.retry_failed);
        if (is_due)
            print_notice(fmt::format(
                "a GPU faulted on frame {}, so that frame is first retried on its own", id));
        if (is_due ? faults_alone(options_, binding.taken[0].ordinal, id) : has_failed) {
            confirmed.insert(fault);
            culprits.emplace_back(id, fault);
        } else if (is_due) {
            ledger.clear_of_fault(fault);
        }
    }
    // Files are quarantined only after all retries, because any retry may prove a file sound.
    for (const auto& [id, fault] : culprits) ledger.quarantine(id, fault);
}

std::optional<RendererVersion> ResumeState::first_renderer() const {
    const auto first =
        std::find_if(index_.entries.begin(), index_.entries.end(),
                     [](const auto& entry) { return entry.status == FrameStatus::ok; });
    std::optional<RendererVersion> renderer;
    if (first == index_.entries.end()) return renderer;
    read_records(index_, {first, first + 1},
                 [&](auto /*entries*/, const std::vector<std::string>& records) {
                     const Json worker = Json::parse(records[0]).at("worker");
                     renderer = {worker.at("model"), worker.at("build")};
                 });
    return renderer;
}

void ResumeState::open(const InputHashes& inputs, const std::vector<RankBinding>& bindings) {
    std::set<std::string> models;
    for (const RankBinding& binding : bindings) {
        if (binding.taken.empty()) models.insert("CPU");
        for (const Gpu& gpu : binding.taken) models.insert(gpu.model);
    }
    const bool allows_mixed = options_.allow_mixed || pending_.empty();
    if (models.size() > 1 && !allows_mixed) {
        throw InputError(
            fmt::format("this run has both {} and {}. Their images can differ slightly; to go on "
                        "all the same, add --allow-mixed",
                        *models.begin(), *models.rbegin()));
    }
    open_dataset(options_.output, job_,
                 {inputs, {*models.begin(), kVersion}, allows_mixed, first_renderer_});
    if (first_renderer_ && first_renderer_->build != kVersion && !pending_.empty()) {
        print_notice(
            fmt::format("warning: raymill {} started this dataset, and {} goes on with it; their "
                        "pictures can differ slightly",
                        first_renderer_->build, kVersion));
    }
    // Cancel the records of frames whose files were deleted. Otherwise, if such a frame now failed,
    // its old successful record would win.
    void_records(options_.output, index_, deleted_);
}

Outcome ResumeState::conclude(std::uint64_t finished, double seconds) const {
    // Each shard syncs its journal before it reads the others, so the last shard to end sees them
    // all.
    JournalIndex index = index_journals(options_.output, layout_);
    const bool merges = !is_part_ || (asked_ - index.schedule_indices(layout_.order, true)).empty();
    if (merges) index = merge_journals(options_.output, layout_, std::move(index));
    const std::string manifest = (options_.output / manifest_name(0)).string();
    const std::uint64_t missing = (own_ - index.schedule_indices(layout_.order, true)).size();
    const std::uint64_t failed =
        (own_ - index.schedule_indices(layout_.order, false)).size() - missing;
    const std::uint64_t left = pending_.size() - finished;
    if (missing > left && layout_.is_packed()) {
        throw RunError(fmt::format(
            "{}: {} missing from the tar files: one was damaged, another run wrote it at the same "
            "instant, or the ranks do not share this folder. Run the same command again to redo "
            "these frames",
            options_.output.string(), count_of(missing - left, "frame")));
    }
    if (missing > left) {
        throw RunError(
            fmt::format("{}: {} that ranks finished cannot be seen from here; every rank must "
                        "write to the same shared folder",
                        options_.output.string(), count_of(missing - left, "frame")));
    }
    if (left > 0)
        return {ExitCode::stopped,
                fmt::format("stopped with {} to go; run the same command to resume",
                            count_of(left, "frame"))};
    if (failed > 0) {
        return {ExitCode::frames_failed,
                fmt::format("{} of {} failed; {} says why. Fix the causes, then add --retry-failed",
                            failed, count_of(own_.size(), "frame"),
                            merges ? manifest : "raymill status")};
    }
    const std::string next =
        merges ? "see " + manifest : "the last shard to finish writes the manifest";
    const double rate = static_cast<double>(finished) / seconds;
    print_notice(finished == 0 ? fmt::format("nothing to render: {} done before; {}",
                                             count_of(own_.size(), "frame"), next)
                               : fmt::format("rendered {} in {:.2f} s ({:.{}f} frames/s); {}",
                                             count_of(finished, "frame"), seconds, rate,
                                             rate < 1 ? 3 : 1, next));
    return {};
}

}  // namespace raymill
