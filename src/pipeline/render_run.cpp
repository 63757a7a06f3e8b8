#include "pipeline/render_run.h"

#include <fmt/core.h>

#include <iostream>

#include "base/error.h"
#include "base/parallel.h"
#include "base/text.h"
#include "cluster/device_choice.h"

#include "dataset/header.h"
#include "dataset/layout.h"
#include "dataset/manifest.h"
#include "dataset/survey.h"
#include "pipeline/assembly_line.h"
#include "pipeline/progress.h"
#include "pipeline/stop_signals.h"

namespace raymill {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds kHeartbeat(100);

// `frames` less those recorded as done and, if `failed_too`, as failed.
FrameSet without_recorded(const FrameSet& frames, const JournalIndex& index, bool failed_too) {
    std::vector<std::uint64_t> recorded;
    for (const JournalIndex::Entry& entry : index.entries) {
        if (failed_too || entry.status == FrameStatus::ok) recorded.push_back(entry.id);
    }
    return frames.without(recorded);
}

class RenderRun {
  public:
    RenderRun(const RenderOptions& options, Team& team)
        : options_(options), team_(team), cache_(options.job.loading) {}

    // All that can refuse the job comes before the first write.
    Outcome run() {
        for (const auto step : {&RenderRun::read_job, &RenderRun::share_job, &RenderRun::load_scene,
                                &RenderRun::find_work}) {
            Outcome outcome = together(team_, [&] { (this->*step)(); });
            if (outcome.failed()) return outcome;
        }
        share_work();
        Outcome rendered = together(team_, [&] { render(); });
        const Outcome merged = together(team_, [&] { merge(); });  // it keeps what was finished
        std::vector<std::uint64_t> failed = {failed_};
        team_.sum(failed);
        failed_ = failed[0];
        if (rendered.failed()) return rendered;
        return merged.failed() ? merged : conclude();
    }

  private:
    void say(const std::string& message) const {
        if (team_.is_leader()) std::cerr << "raymill: " + message + '\n';
    }

    void read_job() {
        request_ = in_context("--device", [&] { return DeviceRequest::parse(options_.device); });
        if (options_.output.empty()) throw InputError("--output: names no folder");
        if (team_.is_leader()) job_ = open_job(options_.job, options_.output);
    }

    void share_job() {
        const FileLists lists = share_lists(team_, job_.lists);
        if (!team_.is_leader()) job_ = load_job(options_.job.file, options_.job.overrides, lists);
        wanted_ = in_context("--frames", [&] { return select_frames(options_.job.frames, job_); });
        in_context(options_.job.file.string() + ": render.denoise", [&] { studio_.emplace(job_); });
    }

    void open_devices() {
        const Machine machine{has_nvidia_driver(), in_slurm_job(), count_cuda_devices};
        const std::vector<int> gpus =
            choose_gpus(request_, machine, team_.local_rank(), team_.size() == 1);
        for (const int ordinal : gpus) {
            devices_.emplace_back([ordinal] { return open_cuda_device({.ordinal = ordinal}); });
        }
        if (gpus.empty()) devices_.emplace_back(open_cpu_device);
        on_cpu_ = gpus.empty();
    }

    // CUDA takes about as long to start as a scene does to load, so the two overlap.
    void load_scene() {
        std::future<void> opening = std::async(std::launch::async, [this] { open_devices(); });

        scene_ = std::make_shared<FlatScene>(flatten_scene(fixed_part(job_.scene), cache_));
        opening.get();
        for (DeviceThread& thread : devices_) {
            std::future<void> loading = thread.submit([this](Device& device) {
                device.load(scene_);
                device_model_ = device.identity().model;
            });
            loading.get();
        }
        if (on_cpu_ && request_.kind == DeviceRequest::Kind::automatic) {
            say("there is no NVIDIA driver here, so this renders on the CPU");
        }
        for (const std::string& warning : scene_->warnings) {
            say("warning: " + warning);
            notices_.take_as_said("warning: " + warning);
        }
    }

    void find_work() {
        catch_stop_signals();
        if (!team_.is_leader()) return;
        InputHashes inputs;
        for (const FlatScene::Input& input : scene_->inputs) inputs[input.file.key] = input.hash;
        open_dataset(options_.output, job_, inputs, worker_);
        JournalIndex index = index_journals(options_.output);
        forget_missing_frames(options_.output, job_, index);
        pending_ = without_recorded(wanted_, index, !options_.retry_failed);
    }

    // Rank 0 alone reads the journals, so that all ranks divide the same list.
    void share_work() {
        std::string text = pending_.to_string();
        team_.broadcast(text, 0);
        pending_ = FrameSet::parse(text);
        if (pending_.size() == 0) return;
        const std::uint64_t done = wanted_.size() - pending_.size();
        const std::string cores = count_of(allowed_cores(), "core");
        say(fmt::format(
            "rendering {}{} at {} x {} and {} spp, on {}", count_of(pending_.size(), "frame"),
            done > 0 ? fmt::format(" ({} done before)", done) : "", job_.render.width,
            job_.render.height, job_.render.samples,
            team_.size() > 1
                ? fmt::format("{} ranks (rank 0: {}, {})", team_.size(), device_model_, cores)
                : fmt::format("{} with {}", device_model_, cores)));
        if (team_.size() > 1 && allowed_cores() == 1) {
            say("warning: a rank has only one core, which may hold it back; try mpirun --bind-to "
                "none "
                "or srun -c 8");
        }
    }

    // The ranks meet a few times a second to add up their progress, and all stop if one must.
    void render() {
        FrameShare share(pending_, asset_groups(job_), team_.rank(), team_.size());
        FrameLoader loader(job_, cache_, FrameLoader::Purpose::render);
        FrameStore store(options_.output, worker_);
        Progress progress(std::cerr, terminal_columns(), wanted_.size() - pending_.size(),
                          pending_.size());
        const Clock::time_point start = Clock::now();
        AssemblyLine line({job_, share, loader, *studio_, store, notices_, team_.rank()}, devices_);
        for (bool busy = true; busy;) {
            const bool ended = line.wait_for(kHeartbeat);
            std::vector<std::uint64_t> totals = {
                line.committed(), ended ? 0u : 1u,
                stop_was_signalled() || line.has_failed() ? 1u : 0u};
            team_.sum(totals);
            rendered_ = totals[0];
            busy = totals[1] > 0;
            if (totals[2] > 0) line.stop();
            seconds_ = std::chrono::duration<double>(Clock::now() - start).count();
            if (team_.is_leader()) progress.update(rendered_, seconds_);
        }
        if (team_.is_leader()) progress.clear();
        line.rethrow_failure();
    }

    void merge() {
        if (!team_.is_leader()) return;
        const JournalIndex index = merge_journals(options_.output, job_, worker_);
        const std::uint64_t missing = without_recorded(wanted_, index, true).size();
        failed_ = without_recorded(wanted_, index, false).size() - missing;
        if (missing > pending_.size() - rendered_) {
            throw RunError(
                fmt::format("{}: {} that ranks finished cannot be seen from here; every "
                            "rank must write to the same shared folder",
                            options_.output.string(),
                            count_of(missing - (pending_.size() - rendered_), "frame")));
        }
    }

    Outcome conclude() const {
        const std::string manifest = (options_.output / manifest_name(0)).string();
        if (rendered_ < pending_.size()) {
            return {ExitCode::stopped,
                    fmt::format("stopped with {} to go; run the same command to resume",
                                count_of(pending_.size() - rendered_, "frame"))};
        }
        if (failed_ > 0) {
            return {
                ExitCode::frames_failed,
                fmt::format(
                    "{} of {} failed; {} says why. Once their files are mended, add --retry-failed",
                    failed_, count_of(wanted_.size(), "frame"), manifest)};
        }
        if (rendered_ == 0) {
            say(fmt::format("nothing to render: {} done before; see {}",
                            count_of(wanted_.size(), "frame"), manifest));
        } else {
            const double rate = static_cast<double>(rendered_) / seconds_;
            say(fmt::format("rendered {} in {:.2f} s ({:.{}f} frames/s); see {}",
                            count_of(rendered_, "frame"), seconds_, rate, rate < 1 ? 3 : 1,
                            manifest));
        }
        return {};
    }

    const RenderOptions& options_;
    Team& team_;
    AssetCache cache_;
    std::string worker_ = new_worker_id();
    DeviceRequest request_;
    Job job_;
    std::optional<Studio> studio_;
    Notices notices_;
    FrameSet wanted_, pending_;
    std::shared_ptr<const FlatScene> scene_;  // what all frames have in common
    std::deque<DeviceThread> devices_;
    bool on_cpu_ = false;
    std::string device_model_;
    std::uint64_t rendered_ = 0;  // by all ranks, in this run
    std::uint64_t failed_ = 0;    // of those wanted, now or earlier
    double seconds_ = 0;
};

}  // namespace

Outcome run_render(const RenderOptions& options, Team& team) {
    return RenderRun(options, team).run();
}

}  // namespace raymill
