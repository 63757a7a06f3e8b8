#include "pipeline/device_worker.h"

#include <fmt/core.h>

#include "pipeline/outcome.h"

namespace raymill {
namespace {

// A frame is taken to need this much besides its data, so that tiny frames cannot pile up.
constexpr std::size_t kFrameOverheadBytes = 256 << 10;

}  // namespace

void DeviceWorker::run(Renderer& renderer) {
    const DeviceIdentity identity = renderer.identity();
    worker_ = {work_.rank, host_name(), identity.id, identity.model};
    heartbeat_ = &renderer.heartbeat;
    if (work_.outputs.needs_denoiser()) {
        const std::optional<std::string> reason = renderer.why_no_denoiser();
        worker_.denoiser = reason ? "cpu" : "cuda";
        if (reason && identity.id != "cpu") work_.log.say(cpu_denoiser_notice(*reason));
    }
    watch_.lap();
    try {
        while (std::optional<FrameTask> task = next_task(renderer)) {
            if (work_.stop) break;
            if (work_.work_queue.start(work_.order.schedule_index_of(task->frame.id)))
                take(renderer, std::move(*task));
        }
        collect_until(renderer, 0);
        time_.rays = renderer.rays_traced();
    } catch (const DeviceFault& fault) {
        if (in_flight_.empty() || work_.is_stream()) throw;
        note_fault(fault.what());
        const std::uint64_t id = in_flight_.front().frame.id;
        throw RunError(fmt::format(
            "{}, in frame {}{}. Run the same command again: it retries {}, and skips the asset "
            "that faults",
            fault.what(), id,
            in_flight_.size() > 1 ? fmt::format(" or one of the {} after it", in_flight_.size() - 1)
                                  : "",
            in_flight_.size() > 1 ? "these frames one at a time" : "that frame on its own"));
    }
    time_.devices = 1;
    time_.gpus = identity.id == "cpu" ? 0 : 1;
}

void DeviceWorker::note_fault(const std::string& cause) const {
    if (work_.is_stream()) return;
    std::unique_lock lock(mutex_);
    std::string lines;
    for (const InFlight& each : in_flight_) {
        const std::uint64_t id = each.frame.id;
        lines += fault_line(id, InputLedger::describe_fault(id / work_.job.frames_per_variant(),
                                                            *each.scene, cause));
    }
    lock.unlock();
    JournalWriter(work_.dataset, new_worker_id()).append(lines);
}

std::optional<FrameTask> DeviceWorker::next_task(Renderer& renderer) {
    for (; !in_flight_.empty(); collect_until(renderer, in_flight_.size() - 1)) {
        if (std::optional<FrameTask> task = loaded_.try_pop()) return task;
    }
    time_.rendering += watch_.lap();
    std::optional<FrameTask> task = loaded_.pop();
    const double waited = watch_.lap();
    if (task) time_.awaiting_loads += waited;
    return task;
}

void DeviceWorker::take(Renderer& renderer, FrameTask task) {
    if (task.error.empty() && task.scene.record != refused_) submit(renderer, task);
    if (task.error.empty() && task.scene.record == refused_) task.error = refusal_;
    if (task.error.empty()) return;
    work_.log.say("failed: " + task.error + (work_.names_host ? " (on " + worker_.host + ")" : ""));
    deliver({std::move(task.frame), nullptr, {}, worker_, std::move(task.error)});
}

void DeviceWorker::submit(Renderer& renderer, const FrameTask& task) {
    {
        const std::lock_guard lock(mutex_);
        in_flight_.push_back({task.frame, task.scene.record});
    }
    try {
        if (work_.outputs.submit(renderer, task.scene.snapshot, task.frame, task.motion,
                                 work_.stop)) {
            collect_until(renderer, work_.outputs.max_in_flight(renderer, task.motion) - 1);
            return;
        }
    } catch (const InputError& error) {
        refused_ = task.scene.record;
        refusal_.clear();
        for (const ListedInput& input : refused_->files->listed) refusal_ += input.name + ": ";
        refusal_ += error.what();
    }
    {
        const std::lock_guard lock(mutex_);
        in_flight_.pop_back();
    }
    collect_until(renderer, 0);
    renderer.discard();  // some of the frame's renders may have been submitted
}

void DeviceWorker::collect_until(Renderer& renderer, std::size_t left) {
    while (in_flight_.size() > left) {
        FrameImages images = work_.outputs.wait(renderer);
        std::unique_lock lock(mutex_);
        InFlight done = std::move(in_flight_.front());
        in_flight_.pop_front();
        lock.unlock();
        deliver({std::move(done.frame), std::move(done.scene), std::move(images), worker_, ""});
    }
}

void DeviceWorker::deliver(RenderedFrame frame) {
    const std::size_t objects = frame.scene ? frame.scene->objects.size() : 0;
    const std::size_t bytes = frame.images.bytes() + frame.frame.parameters.size() +
                              objects * sizeof(ObjectRecord) + kFrameOverheadBytes;
    frame.worker.seconds = pace_.lap();
    time_.rendering += watch_.lap();
    rendered_.push(std::move(frame), bytes);
    time_.awaiting_encoders += watch_.lap();
    last_delivery_.lap();
    work_.work_queue.end();
}

}  // namespace raymill
