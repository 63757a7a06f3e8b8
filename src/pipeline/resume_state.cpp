#include "pipeline/resume_state.h"

#include <fmt/core.h>

#include <thread>

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "base/version.h"
#include "dataset/journal/directory_scan.h"
#include "dataset/journal/lost_journals.h"
#include "dataset/journal/manifest.h"
#include "dataset/journal/mixed_inputs.h"
#include "pipeline/fault_isolation.h"
#include "pipeline/job_array.h"
#include "pipeline/log.h"
#include "pipeline/optional_files.h"

namespace raymill {

Bundling bundling_of(const Layout& layout) {
    return layout.is_packed()
               ? Bundling{layout.frames_per_tar, false}
               : Bundling{std::max(layout.order.frames_per_asset(), layout.frames_per_clip), true,
                          layout.frames_per_clip};
}

ResumeState::ResumeState(const RenderOptions& options, const Job& job, const Launcher& launcher,
                         const RankBinding& binding, InputLedger& ledger)
    : options_(options),
      job_(job),
      layout_(Layout::of(job)),
      asked_(layout_.order.schedule_indices_of(select_frames(options.job.frames, job))),
      index_(index_journals(options.output, layout_)) {
    const Shard shard = shard_of(options, launcher, job);
    restore_journals(index_);
    check_array(launcher, shard);
    is_launcher_chosen_ = launcher.is_chosen;
    task_ = {static_cast<std::uint64_t>(launcher.task), static_cast<std::uint64_t>(launcher.tasks)};
    const Bundling bundling = bundling_of(layout_);
    is_part_ = shard.count * task_.count > 1;
    own_ = task_.part_of(asked_ & shard.part_of(FrameSet::all(layout_.frames), bundling), bundling);

    first_renderer_ = first_renderer();
    frames_with_optional_objects_ = frames_with_optional_objects(job, index_);
    ledger.start(std::move(index_.inputs));
    if (!binding.taken.empty()) isolate_faults(binding, ledger);
    std::erase_if(index_.entries, [&](const JournalIndex::Entry& entry) {
        return !own_.contains(layout_.order.schedule_index_of(entry.id));
    });
    deleted_ = forget_missing_frames(options.output, layout_, index_);
    pending_ = own_ - index_.schedule_indices(layout_.order, !options.retry_failed);
    index_ = {.journals = std::move(index_.journals)};
}

// The folder's own layout is used, since it may turn out to hold another job.
void ResumeState::restore_journals(JournalIndex& index) const {
    if (!std::filesystem::is_regular_file(options_.output / kHeaderFile)) return;
    // A large scene's header is slow to read, so that is left until something is lost.
    if (find_lost_records(options_.output, layout_, index).empty()) return;
    const Layout stored = read_layout(options_.output);
    if (stored.frames_per_tar != layout_.frames_per_tar) return;
    if (const std::uint64_t count = restore_lost_records(options_.output, stored, index))
        print_notice(fmt::format("the journals lacked {}, which were rebuilt from the manifest",
                                 count_of(count, "record")));
}

void ResumeState::check_array(const Launcher& launcher, Shard shard) const {
    const auto is_untouched = [&](Shard other) {
        const FrameSet part =
            asked_ & other.part_of(FrameSet::all(layout_.frames), bundling_of(layout_));
        return !part.empty() && (part & index_.schedule_indices(layout_.order, true)).empty();
    };
    const auto warning = check_array_covers_shards(launcher, shard, is_untouched);
    if (warning && launcher.task == 0) print_notice("warning: " + *warning);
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

void ResumeState::open(const InputHashes& inputs, const std::vector<RankBinding>& bindings,
                       AssetCache& cache) {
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
    const RendererVersion starter =
        open_dataset(options_.output, job_,
                     {inputs, {*models.begin(), kVersion}, allows_mixed, first_renderer_});
    keeps_late_roulette_ = starter.is_earlier_release();
    in_context(options_.output.string(), [&] {
        require_same_optional_files(job_, cache, index_, frames_with_optional_objects_);
    });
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

// Another run may have replaced one of this run's tar files, and be about to record its frames.
JournalIndex ResumeState::index_with_own_frames(std::uint64_t left) const {
    constexpr int kMostTries = 6;
    for (int tries = 1;; ++tries) {
        JournalIndex index = index_journals(options_.output, layout_);
        if (!layout_.is_packed() || tries == kMostTries ||
            (own_ - index.schedule_indices(layout_.order, true)).size() <= left)
            return index;
        std::this_thread::sleep_for(std::chrono::milliseconds(25 << tries));
    }
}

void ResumeState::review_mixed_inputs(const JournalIndex& index) const {
    if (options_.allow_mixed) return accept_mixed_inputs(options_.output, index);
    for (const MixedInput& input : find_mixed_inputs(index)) {
        if (!input.is_accepted) print_notice("warning: " + input.describe() + kMixedInputRemedy);
    }
}

std::string ResumeState::what_follows(bool merges, const JournalIndex& index) const {
    if (merges) return "see " + (options_.output / manifest_name(0)).string();
    std::string rule = "the last shard to finish writes the manifest";
    if (task_.count == 1 || is_launcher_chosen_ ||
        !(index.schedule_indices(layout_.order, true) - own_).empty())
        return rule;
    return fmt::format(
        "{}. This was the part of task {} of {}; if the other tasks do not render to this folder, "
        "add --launcher none",
        rule, task_.index, task_.count);
}

Outcome ResumeState::conclude(std::uint64_t finished, double seconds,
                              double start_up_seconds) const {
    // Each shard syncs its journal before it reads the others, so the last shard to end sees them
    // all.
    const std::uint64_t left = pending_.size() - finished;
    JournalIndex index = index_with_own_frames(left);
    const bool merges = !is_part_ || (asked_ - index.schedule_indices(layout_.order, true)).empty();
    if (merges) {
        restore_journals(index);
        index = merge_journals(options_.output, layout_, std::move(index));
    }
    if (merges || options_.allow_mixed) review_mixed_inputs(index);
    const std::string manifest = (options_.output / manifest_name(0)).string();
    const std::uint64_t missing = (own_ - index.schedule_indices(layout_.order, true)).size();
    const std::uint64_t failed =
        (own_ - index.schedule_indices(layout_.order, false)).size() - missing;
    if (missing > left && layout_.is_packed()) {
        throw RunError(
            fmt::format("{}: {} missing from the tar files: one was damaged or removed while this "
                        "run wrote the others. Run the same command again to redo "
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
    const std::string next = what_follows(merges, index);
    const double rate = static_cast<double>(finished) / seconds;
    print_notice(
        finished == 0
            ? fmt::format("nothing to render: {} done before; {}", count_of(own_.size(), "frame"),
                          next)
            : fmt::format(
                  "rendered {} in {:.2f} s ({:.{}f} frames/s), with {:.2f} s of start-up; {}",
                  count_of(finished, "frame"), seconds, rate, rate < 1 ? 3 : 1, start_up_seconds,
                  next));
    return {};
}

}  // namespace raymill
