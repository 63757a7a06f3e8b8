#include "pipeline/device_worker.h"

#include <fmt/core.h>

#include "pipeline/outcome.h"
#include "render/render_params.h"

namespace raymill {
namespace {

// What a frame takes up besides its pixels; it keeps tiny frames from piling up by the million.
constexpr std::size_t kFrameOverheadBytes = 256 << 10;

}  // namespace

void DeviceWorker::run(Device& device) {
    const DeviceIdentity identity = device.identity();
    worker_ = {work_.rank, host_name(), identity.id, identity.model};
    heartbeat_ = &device.heartbeat;
    watch_.lap();
    try {
        while (std::optional<FrameTask> task = next_task(device)) {
            if (work_.stop) break;
            if (work_.work_queue.start(work_.order.schedule_index_of(task->frame.id)))
                take(device, std::move(*task));
        }
        collect_until(device, 0);
        time_.rays = device.rays_traced();
    } catch (const DeviceFault& fault) {
        if (begun_.empty() || work_.is_stream()) throw;
        note_fault(fault.what());
        const std::uint64_t id = begun_.front().frame.id;
        throw RunError(fmt::format(
            "{}, in frame {}{}. The next run tries {} alone, and goes on without what is to blame",
            fault.what(), id,
            begun_.size() > 1 ? fmt::format(" or one of the {} after it", begun_.size() - 1) : "",
            begun_.size() > 1 ? "each" : "that frame"));
    }
    time_.devices = 1;
    time_.gpus = identity.id == "cpu" ? 0 : 1;
}

void DeviceWorker::note_fault(const std::string& cause) const {
    if (work_.is_stream()) return;
    std::unique_lock lock(mutex_);
    std::string lines;
    for (const Begun& each : begun_) {
        const std::uint64_t id = each.frame.id;
        lines += fault_line(
            id, InputLedger::describe_fault(id / work_.job.view_count(), *scene_, cause));
    }
    lock.unlock();
    JournalWriter(work_.dataset, new_worker_id()).append(lines);
}

std::optional<FrameTask> DeviceWorker::next_task(Device& device) {
    for (; !begun_.empty(); collect_until(device, begun_.size() - 1)) {
        if (std::optional<FrameTask> task = loaded_.try_pop()) return task;
    }
    time_.rendering += watch_.lap();
    std::optional<FrameTask> task = loaded_.pop();
    const double waited = watch_.lap();
    if (task) time_.awaiting_loads += waited;
    return task;
}

void DeviceWorker::take(Device& device, FrameTask task) {
    if (task.error.empty()) {
        begin(device, task);
        task.error = refusal_;
    }
    if (task.error.empty()) return;
    work_.log.say("failed: " + task.error);
    deliver({std::move(task.frame), nullptr, {}, worker_, std::move(task.error)});
}

void DeviceWorker::begin(Device& device, const FrameTask& task) {
    const bool is_new = task.scene->flat != flat_;
    if (is_new) collect_until(device, 0);
    if (!is_new && !refusal_.empty()) return;
    const RenderParams params = make_params(*task.scene->flat, work_.job.render, task.frame);
    {
        const std::lock_guard lock(mutex_);
        if (is_new) scene_ = std::make_shared<SceneRecord>(task.scene->record);
        begun_.push_back({task.frame, params});
    }
    try {
        if (is_new) {
            refusal_.clear();
            device.load(flat_ = task.scene->flat);
        }
        if (work_.outputs.submit(device, params, work_.stop)) {
            collect_until(device, work_.outputs.max_in_flight(device, params) - 1);
            return;
        }
    } catch (const InputError& error) {
        for (const ListedInput& input : scene_->listed) refusal_ += input.name + ": ";
        refusal_ += error.what();
    }
    {
        const std::lock_guard lock(mutex_);
        begun_.pop_back();
    }
    collect_until(device, 0);
    device.discard();  // those of its takes that were begun
}

void DeviceWorker::collect_until(Device& device, std::size_t left) {
    while (begun_.size() > left) {
        FrameImages planes = work_.outputs.wait(device, begun_.front().params);
        std::unique_lock lock(mutex_);
        FrameDescription frame = std::move(begun_.front().frame);
        begun_.pop_front();
        lock.unlock();
        deliver({std::move(frame), scene_, std::move(planes), worker_, ""});
    }
}

void DeviceWorker::deliver(RenderedFrame frame) {
    const std::size_t bytes = frame.planes.bytes() + kFrameOverheadBytes;
    frame.worker.seconds = pace_.lap();
    time_.rendering += watch_.lap();
    rendered_.push(std::move(frame), bytes);
    time_.awaiting_encoders += watch_.lap();
    last_delivery_.lap();
    work_.work_queue.end();
}

}  // namespace raymill
