#include "pipeline/render_run.h"

#include <fmt/core.h>

#include "base/cgroup.h"
#include "base/large_array.h"
#include "base/text.h"
#include "dataset/write/frame_store.h"
#include "dataset/write/tar_store.h"
#include "pipeline/agreement.h"
#include "pipeline/control_loop.h"
#include "pipeline/devices.h"
#include "pipeline/fair_share.h"
#include "pipeline/job_array.h"
#include "pipeline/stop_signals.h"
#include "pipeline/streamer.h"

namespace raymill {
namespace {

JobRequest with_ranks_on_node(JobRequest request, const Communicator& communicator) {
    request.limits.ranks_on_node = static_cast<unsigned>(communicator.local_size());
    return request;
}

class RenderRun {
  public:
    RenderRun(const RenderOptions& options, Communicator& communicator)
        : options_(options),
          communicator_(communicator),
          cache_(open_cache(with_ranks_on_node(options.job, communicator),
                            [this] { return stop_ || stop_was_signalled(); })) {}
    RenderRun(const RenderRun&) = delete;
    RenderRun& operator=(const RenderRun&) = delete;
    ~RenderRun() { stop_ = true; }

    // Every step that can refuse the job comes before the first write.
    Outcome run() {
        for (const auto step :
             {&RenderRun::read_job, &RenderRun::share_job, &RenderRun::find_devices,
              &RenderRun::find_work, &RenderRun::open_devices, &RenderRun::compare_jobs,
              &RenderRun::open_output, &RenderRun::compare_folders, &RenderRun::start_pipeline}) {
            Outcome outcome = together(communicator_, [&] { (this->*step)(); });
            if (outcome.failed()) return outcome;
        }
        Outcome outcome =
            streamer_ ? streamer_->serve(*pipeline_, watch_.seconds()) : run_control_loop();
        report_evictions();
        return outcome;
    }

  private:
    Outcome run_control_loop() {
        const ControlContext context{communicator_,
                                     *pipeline_,
                                     *work_queue_,
                                     *missing_files_,
                                     bindings_,
                                     log_,
                                     options_.timeout_seconds,
                                     watch_.seconds() - loading_seconds_,
                                     loading_seconds_};
        return communicator_.is_root()
                   ? run_root_rank(context, *resume_state_, bundling_for_ranks())
                   : run_worker_rank(context);
    }

    void report_evictions() const {
        const std::uint64_t evictions = cache_.statistics().evictions;
        if (evictions == 0) return;
        say(
            fmt::format("the asset cache was full at {} MiB, and made {}. If files recur, a larger "
                        "--cache saves loading them again",
                        cache_.limits().bytes >> 20, count_of(evictions, "eviction")));
    }

    bool speaks() const { return communicator_.launched_rank() == 0; }

    void say(const std::string& message) const {
        if (speaks()) print_notice(message);
    }

    std::filesystem::path dataset() const { return options_.streams() ? "" : options_.output; }

    const RankBinding& binding() const {
        return bindings_[static_cast<std::size_t>(communicator_.rank())];
    }

    void read_job() {
        request_ = in_context("--device", [&] { return DeviceRequest::parse(options_.device); });
        if (options_.output.empty()) throw InputError("--output: names no folder");
        if (communicator_.launcher().is_repeated && !options_.shard && !options_.job.frames)
            throw InputError(
                "srun started several copies of mpirun, and each would render every frame. Use "
                "either srun or mpirun; if each copy has a job of its own, add --launcher mpi");

        if (communicator_.is_root())
            job_ = open_job(options_.job, dataset(), speaks(), options_.retry_failed);
    }

    void share_job() {
        const FileLists lists = share_lists(communicator_, job_.lists);
        if (!communicator_.is_root())
            job_ = load_job(options_.job.file, options_.job.overrides, lists);
        shard_of(options_, communicator_.launcher(), job_);
        layout_ = Layout::of(job_);
        in_context("--frames", [&] { select_frames(options_.job.frames, job_); });
        in_context(options_.job.file.string() + ": render.denoise",
                   [&] { outputs_.emplace(job_); });
    }

    // CUDA takes about as long to start as a scene does to load, so the two overlap.
    void find_devices() {
        fixed_scene_ = std::async(std::launch::async, [this] {
            return load_still_scene(fixed_part(job_.scene), cache_);
        });
        try {
            bindings_ = {find_binding(communicator_, request_)};
        } catch (const RunError&) {
            fixed_scene_.get();  // If the input is bad too, report that first.
            throw;
        }
    }

    void find_work() {
        bindings_ = bind_ranks(communicator_, request_, bindings_[0]);
        // A stream leaves GPUs idle on purpose, because the trainer uses them.
        if (!options_.streams()) warn_of_bindings(communicator_, bindings_);
        if (options_.streams()) {
            streamer_.emplace(options_, job_, std::max<std::size_t>(binding().taken.size(), 1));
        } else if (communicator_.is_root()) {
            resume_state_.emplace(options_, job_, communicator_.launcher(), binding(), ledger_);
        }
    }

    void open_devices() {
        for (const Gpu& gpu : binding().taken) {
            devices_.emplace_back([options = CudaOptions{.ordinal = gpu.ordinal,
                                                         .memory_bytes = options_.gpu_bytes}] {
                return open_cuda_renderer(options);
            });
        }
        if (devices_.empty()) devices_.emplace_back(open_cpu_renderer);
        const Stopwatch waiting;
        const StillScene& scene = fixed_scene_.get();
        loading_seconds_ = waiting.seconds();
        for (RendererThread& thread : devices_)
            in_context(options_.job.file.string(), [&] {
                thread.submit([&](Renderer& renderer) { renderer.upload(scene.snapshot); }).get();
            });
        size_cache();
        if (binding().taken.empty() && request_.kind == DeviceRequest::Kind::automatic)
            say("there is no NVIDIA driver here, so this renders on the CPU");
        for (const std::string& warning : scene.record->warnings) {
            say("warning: " + warning);
            log_.take_as_said("warning: " + warning);
        }
    }

    void size_cache() {
        NodeResources node{
            memory_limit(), std::thread::hardware_concurrency(), {}, options_.gpu_bytes > 0};
        for (RendererThread& thread : devices_) {
            thread
                .submit([&](Renderer& renderer) {
                    if (const auto bytes = renderer.device_memory())
                        node.gpu_memory = std::min(*bytes, node.gpu_memory.value_or(*bytes));
                })
                .get();
        }
        CacheLimits limits =
            fair_cache_limits(node, bindings_, binding(),
                              static_cast<unsigned>(communicator_.launcher().local_tasks));
        if (options_.cache_bytes > 0) limits.bytes = options_.cache_bytes;
        cache_.set_limits(limits);
        if (job_.has_varying_files) release_large_blocks_when_freed();
    }

    void compare_jobs() { require_same_job(communicator_, job_, fixed_scene_.get().hashes_by_key); }

    void compare_folders() {
        require_shared_folder(communicator_, options_.output);
        const Launcher& launcher = communicator_.launcher();
        if (launcher.tasks <= launcher.local_tasks || launcher.is_chosen) return;
        // A finished dataset may be read-only. Otherwise the first frame will give the error.
        attempt([&] { leave_host_name(options_.output); });
        if (!resume_state_->pending().empty()) await_other_host(options_, launcher);
    }

    void open_output() {
        if (resume_state_) resume_state_->open(fixed_scene_.get().hashes_by_key, bindings_, cache_);
    }

    void announce(const FrameSet& pending, std::uint64_t done) const {
        const std::string model = binding().taken.empty() ? "CPU" : binding().taken[0].model;
        const std::string own = fmt::format(
            "{}{} with {}", devices_.size() > 1 ? fmt::format("{} x ", devices_.size()) : "", model,
            count_of(binding().cores, "core"));
        std::string where = communicator_.size() > 1
                                ? fmt::format("{} ranks (rank 0: {})", communicator_.size(), own)
                                : own;
        if (communicator_.launcher().tasks > 1)
            where += fmt::format("; that is the part of task 0, of {} tasks without MPI",
                                 communicator_.launcher().tasks);

        say(fmt::format("rendering {}{}{} at {} x {} and {} spp, on {}",
                        count_of(pending.size(), "frame"),
                        options_.shard ? " of shard " + *options_.shard : "",
                        done > 0 ? fmt::format(" ({} done before)", done) : "", job_.render.width,
                        job_.render.height, job_.render.samples, where));
        const auto ranks = static_cast<std::uint64_t>(communicator_.launched_size());
        if (layout_.is_packed() && layout_.frames <= (ranks - 1) * layout_.frames_per_tar)
            say("warning: there are fewer tar files than ranks, so some will be idle; lower "
                "frames_per_tar");
    }

    // Every rank comes to the same result, since it depends on the job alone.
    Bundling bundling_for_ranks() const {
        return bundling_of(layout_).for_workers(select_frames(options_.job.frames, job_),
                                                static_cast<std::uint64_t>(communicator_.size()));
    }

    // Returns how many frames a rank must hold to keep all its loaders busy.
    std::uint64_t lookahead() const {
        if (!job_.has_varying_files) return 0;
        return Pipeline::kFilesAheadPerLoader * cache_.limits().loaders *
               (job_.file_axis ? layout_.order.frames_per_asset() : layout_.frames_per_clip);
    }

    void start_pipeline() {
        if (streamer_) announce(streamer_->pending(), 0);
        if (resume_state_ && !resume_state_->pending().empty())
            announce(resume_state_->pending(), resume_state_->done_before());
        if (streamer_)
            return start_pipeline_on(streamer_->order(), streamer_->work_queue(),
                                     streamer_->store());
        std::string shown = ledger_.shown_bytes();
        std::string quarantined = ledger_.quarantine_text();
        communicator_.broadcast(shown, 0);
        communicator_.broadcast(quarantined, 0);
        if (!communicator_.is_root()) ledger_.start(shown, quarantined);
        std::string roulette = resume_state_ && resume_state_->keeps_late_roulette() ? "late" : "";
        communicator_.broadcast(roulette, 0);
        job_.render.late_roulette = !roulette.empty();

        work_queue_.emplace(bundling_for_ranks(), devices_.size(), lookahead());

        if (layout_.is_packed()) {
            store_ = std::make_unique<TarStore>(options_.output, new_worker_id(), layout_,
                                                [this](std::uint64_t schedule_index) {
                                                    return work_queue_->bundle_of(schedule_index);
                                                });
        } else {
            store_ = std::make_unique<FrameStore>(options_.output, new_worker_id());
        }
        start_pipeline_on(layout_.order, *work_queue_, *store_);
    }

    void start_pipeline_on(const FrameOrder& order, WorkQueue& work_queue, Store& store) {
        missing_files_.emplace(communicator_, bindings_);
        pipeline_.emplace(
            PipelineContext{
                job_, dataset(), order, work_queue, cache_, *outputs_, store, ledger_,
                *missing_files_, log_, stop_, communicator_.launched_rank(), options_.allow_mixed,
                communicator_.launched_size() > communicator_.local_size() || options_.shard},
            devices_);
    }

    const RenderOptions& options_;
    Communicator& communicator_;
    std::atomic<bool> stop_ = false;
    Stopwatch watch_;
    double loading_seconds_ = 0;

    AssetCache cache_;
    DeviceRequest request_;
    Job job_;
    Layout layout_;
    std::optional<OutputPlan> outputs_;
    Log log_;
    std::shared_future<StillScene> fixed_scene_;  // what all frames have in common
    std::vector<RankBinding> bindings_;
    InputLedger ledger_;
    std::optional<MissingFiles> missing_files_;
    std::optional<ResumeState> resume_state_;
    std::deque<RendererThread> devices_;
    // A stream uses streamer_ instead of resume_state_, work_queue_ and store_.
    std::optional<Streamer> streamer_;
    std::optional<WorkQueue> work_queue_;
    std::unique_ptr<Store> store_;
    std::optional<Pipeline> pipeline_;
};

}  // namespace

Outcome run_render(const RenderOptions& options, Communicator& communicator) {
    auto run = std::make_unique<RenderRun>(options, communicator);
    Outcome outcome = run->run();
    // The run is leaked, because its destructor would wait for the thread that is stuck.
    if (!outcome.is_orderly) static_cast<void>(run.release());
    return outcome;
}

}  // namespace raymill
