#include "pipeline/pipeline.h"

#include <fmt/core.h>

#include "base/parallel.h"
#include "base/profile_range.h"
#include "pipeline/outcome.h"

namespace raymill {
namespace {

// A queue's capacity is shared by the weights of its frames. A frame weighs at least 1.

// Prefetching runs ahead by this many frames, or by kFilesAheadPerLoader new files for each loader,
// or by two scenes for each thread that places objects.
constexpr std::size_t kPrefetchedFrames = 4096;

// Loading runs ahead by this many frames. Each MiB of files that a frame is the first to use counts
// as one more.
constexpr std::size_t kLoadedFrames = 256;

// This many bytes of parameters count as one more frame. So do this many objects, instances or
// lights of a new scene.
constexpr std::size_t kTextPerPrefetchedFrame = 16 << 10;
constexpr std::size_t kObjectsPerPrefetchedFrame = 16;
constexpr std::size_t kInstancesPerLoadedFrame = 128;

constexpr std::size_t kRenderedBytes = std::size_t{128} << 20;

// This is also the size of the largest group, and so a bound on what a kill can lose. Each MiB that
// a frame holds in memory counts as one more.
constexpr std::size_t kStagedFrames = 128;

std::size_t weight_of(const StagedFrame& frame) {
    std::size_t bytes = frame.record.size();
    for (const FileRecord& file : frame.files) bytes += file.contents.size();
    return 1 + (bytes >> 20);
}

}  // namespace

Pipeline::Pipeline(const PipelineContext& work, std::deque<RendererThread>& devices)
    : work_(work),
      frame_loader_(work.job, work.cache, FrameLoader::Purpose::render,
                    work.order.span < work.job.frame_count(), &work.stop),
      prefetched_(kPrefetchedFrames),
      loaded_(kLoadedFrames),
      rendered_(kRenderedBytes),
      staged_(kStagedFrames) {
    while (workers_.size() < devices.size()) workers_.emplace_back(work_, loaded_, rendered_);
    ended_ = std::async(std::launch::async, [this, &devices] { run(devices); });
}

// NOLINTNEXTLINE(readability-make-member-function-const): it stops the pipeline
void Pipeline::stop() {
    work_.stop = true;
    work_.work_queue.close();
}

std::string Pipeline::failure() const {
    const std::lock_guard lock(mutex_);
    return failure_;
}

Pipeline::Stall Pipeline::find_stall(double now, double timeout_seconds) {
    if (stall_ != Stall::none) return stall_;
    const auto fail = [&](const std::string& what, Stall stall, const DeviceWorker* worker) {
        stall_ = stall;
        const std::string cause =
            fmt::format("{} has not answered for {:g} s (--timeout)", what, timeout_seconds);
        guarded([&] { throw RunError(cause); });
        if (worker != nullptr) guarded([&] { worker->note_fault(cause); });
    };
    // A stream's reader may pause for as long as it likes.
    if (!work_.is_stream() && disk_.seconds_still(now) > timeout_seconds)
        fail(work_.dataset.string() + ": the disk", Stall::disk, nullptr);
    for (const DeviceWorker& worker : workers_) {
        Heartbeat* heartbeat = worker.heartbeat();
        if (stall_ == Stall::none && heartbeat != nullptr &&
            heartbeat->seconds_still(now) > timeout_seconds)
            fail("the GPU", Stall::device, &worker);
    }
    return stall_;
}

void Pipeline::run(std::deque<RendererThread>& devices) {
    std::jthread committer;
    std::vector<std::jthread> encoders;
    std::vector<std::future<void>> renderers;
    std::jthread prefetcher;
    guarded([&] {
        committer = std::jthread([this] { commit_frames(); });
        for (unsigned i = 0; i < allowed_cores(); ++i)
            encoders.emplace_back([this] { encode_frames(); });
        for (std::size_t i = 0; i < devices.size(); ++i) {
            renderers.push_back(devices[i].submit([this, i](Renderer& own) {
                guarded([&] { workers_[i].run(own); });
                // After a stop, empty the queue, so that the load stage is not left waiting for
                // room.
                while (loaded_.pop()) continue;
            }));
        }
        prefetcher = std::jthread([this] {
            guarded([&] { prefetch_frames(); });
            prefetched_.close();
        });
        load_frames();
    });
    while (prefetcher.joinable() && prefetched_.pop()) continue;
    loaded_.close();
    for (std::future<void>& renderer : renderers) guarded([&] { renderer.get(); });
    rendered_.close();
    encoders.clear();
    staged_.close();
    if (committer.joinable()) committer.join();
    add_up_time();
}

void Pipeline::prefetch_frames() {
    const std::size_t load_weight =
        kPrefetchedFrames / (kFilesAheadPerLoader * work_.cache.limits().loaders) + 1;
    const std::size_t place_weight = kPrefetchedFrames / (2 * ScenePlacer::thread_count() + 1);
    const SceneDescription* last_scene = nullptr;
    while (const std::optional<std::uint64_t> schedule_index = work_.work_queue.next()) {
        const std::uint64_t loads_before = work_.cache.statistics().loads;
        PrefetchedFrame prefetched = frame_loader_.prefetch(work_.order.id_at(*schedule_index));
        std::size_t weight = 1 +
                             prefetched.planned.frame.parameters.size() / kTextPerPrefetchedFrame +
                             (work_.cache.statistics().loads - loads_before) * load_weight;
        const SceneDescription* scene = prefetched.planned.scene.get();
        if (scene != nullptr && std::exchange(last_scene, scene) != scene)
            weight += scene->objects.size() / kObjectsPerPrefetchedFrame;
        if (prefetched.starts_placing) weight += place_weight;
        // Two frames always fit, so that the next one's files can load.
        prefetched_.push(std::move(prefetched), std::min(weight, kPrefetchedFrames / 2));
    }
}

void Pipeline::load_frames() {
    std::uint64_t delivered_bytes = work_.cache.statistics().delivered_bytes;
    while (std::optional<PrefetchedFrame> prefetched = prefetched_.pop()) {
        if (work_.stop) return;
        const std::shared_ptr<const SceneDescription> description = prefetched->planned.scene;
        FrameTask task = frame_loader_.load(std::move(*prefetched));
        if (!task.error.empty() && task.is_new_scene && description) {
            if (const auto loss = work_.missing_files.find_local_loss(*description, work_.stop))
                return withdraw(*loss);
        }
        const LoadedScene& scene = task.scene;
        if (task.error.empty())
            task.error = work_.ledger.objection(task.frame.variant, *scene.record,
                                                work_.allows_changed_inputs);

        const std::uint64_t bytes_before =
            std::exchange(delivered_bytes, work_.cache.statistics().delivered_bytes);
        std::size_t weight = 1 + ((delivered_bytes - bytes_before) >> 20);
        if (task.is_new_scene && scene.snapshot) {
            for (const std::string& warning : scene.record->warnings)
                work_.log.say("warning: " + warning);
            weight += (scene.snapshot->geometry->instances.size() +
                       scene.snapshot->lights->lights.size()) /
                      kInstancesPerLoadedFrame;
        }
        loaded_.push(std::move(task), weight);
    }
}

void Pipeline::withdraw(const std::string& cause) {
    work_.log.say(fmt::format("warning: rank {} on {} leaves its frames to the other ranks: {}",
                              work_.rank, host_name(), cause));
    has_withdrawn_ = true;
    stop();
}

void Pipeline::encode_frames() {
    while (std::optional<RenderedFrame> rendered = rendered_.pop()) {
        StagedFrame staged{.id = rendered->frame.id};
        if (!guarded([&] { encode(*rendered, staged); })) {
            work_.store.abandon(staged);
            continue;
        }
        const Stopwatch watch;
        const std::size_t weight = weight_of(staged);
        staged_.push({std::move(staged), rendered->scene}, weight);
        writing_seconds_ += watch.seconds();
        encoded_at_ = clock_.seconds();
    }
}

void Pipeline::encode(RenderedFrame& rendered, StagedFrame& staged) {
    if (!rendered.error.empty()) {
        staged.record = failure_record(work_.job, rendered.frame, rendered.error, rendered.worker);
        staged.status = FrameStatus::failed;
        return;
    }
    const ProfileRange range("encode frame");
    Stopwatch watch;
    ImageRecord images = work_.outputs.postprocess(rendered.images, *rendered.scene,
                                                   rendered.frame.camera.value().lens.model);
    for (const std::string& warning : images.warnings) work_.log.say("warning: " + warning);
    for (const Output& output : work_.job.outputs) {
        std::string bytes = work_.outputs.encode(output, rendered.images, *rendered.scene);
        encoding_seconds_ += watch.lap();
        const Heartbeat::Busy busy(disk_);
        const FileRecord& file =
            staged.files.emplace_back(work_.store.stage(staged.id, output, std::move(bytes)));
        images.files.push_back({output, file.path, file.bytes, file.hash, {}});
        writing_seconds_ += watch.lap();
    }
    staged.record =
        frame_record(work_.job, rendered.frame, *rendered.scene, images, rendered.worker);
}

// A device's wait for the encoders counts as a wait for the disk, to the extent that the encoders
// were waiting for the disk. After the last frame is rendered, all devices wait for both.
void Pipeline::add_up_time() {
    const double disk_share =
        writing_seconds_ / std::max(writing_seconds_ + encoding_seconds_, 1e-9);
    double delivered_at = 0;
    for (const DeviceWorker& worker : workers_)
        delivered_at = std::max(delivered_at, clock_.seconds() - worker.idle_seconds());
    for (const DeviceWorker& worker : workers_) {
        StageTimings own = worker.stage_timings();
        if (own.devices == 0) continue;

        own.awaiting_encoders += std::max(encoded_at_ - delivered_at, 0.0);
        own.awaiting_disk =
            own.awaiting_encoders * disk_share + std::max(committed_at_ - encoded_at_, 0.0);
        own.awaiting_encoders *= 1 - disk_share;
        time_.add(own);
    }
}

// A group is whatever arrived while the last one was being synced.
void Pipeline::commit_frames() {
    bool sound = true;  // after a failed append, the next line would be joined to a torn one
    while (auto next = staged_.pop()) {
        std::vector<StagedFrame> group;
        for (std::size_t weight = 0; next;
             next = weight < kStagedFrames ? staged_.try_pop() : std::nullopt) {
            StagedFrame& frame = group.emplace_back(std::move(next->first));
            if (next->second) frame.notes = work_.ledger.note(frame.id, *next->second);
            weight += weight_of(frame);
        }
        const ProfileRange range("commit frames");
        const Heartbeat::Busy busy(disk_);
        sound = sound && guarded([&] { finish(work_.store.commit(group)); });
        if (sound) continue;
        for (const StagedFrame& frame : group) work_.store.abandon(frame);
    }
    const Heartbeat::Busy busy(disk_);
    if (sound) guarded([&] { finish(work_.store.flush()); });
}

void Pipeline::finish(const Store::Ids& ids) {
    if (!ids.empty()) committed_at_ = clock_.seconds();
    std::vector<FrameSet::Range> schedule_indices;
    schedule_indices.reserve(ids.size());
    for (const std::uint64_t id : ids)
        schedule_indices.push_back(
            {work_.order.schedule_index_of(id), work_.order.schedule_index_of(id) + 1});
    work_.work_queue.finish(FrameSet::of(std::move(schedule_indices)));
}

bool Pipeline::guarded(const std::function<void()>& step) {
    const Outcome outcome = attempt(step);
    if (!outcome.failed()) return true;
    const std::lock_guard lock(mutex_);
    if (failure_.empty() && outcome.code != ExitCode::stopped) failure_ = outcome.message;
    stop();
    return false;
}

}  // namespace raymill
