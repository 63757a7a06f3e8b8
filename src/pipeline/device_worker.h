#pragma once

#include "base/clock.h"
#include "pipeline/pipeline_context.h"

namespace raymill {

// One device's place in the assembly line. It begins a frame before it collects the one before, so
// that the device never waits for the host. The frames that are under way are all of one scene, so
// that a fault cannot be laid on another.
class DeviceWorker {
  public:
    DeviceWorker(const PipelineContext& work, Queue<FrameTask>& loaded,
                 Queue<RenderedFrame>& rendered)
        : work_(work), loaded_(loaded), rendered_(rendered) {}

    // On the device's thread, until the queue is closed or the line stops.
    void run(Device& device);

    // Any thread may call these two. The pulse is null before `run`.
    Heartbeat* heartbeat() const { return heartbeat_; }
    void note_fault(const std::string& cause) const;

    // Once `run` has returned. All waits for room count as waits for the encoders.
    const StageTimings& stage_timings() const { return time_; }

    // Since it last handed on a frame.
    double idle_seconds() const { return last_delivery_.seconds(); }

  private:
    struct Begun {
        FrameDescription frame;
        RenderParams params;
    };

    std::optional<FrameTask> next_task(Device& device);
    void take(Device& device, FrameTask task);
    void begin(Device& device, const FrameTask& task);
    void collect_until(Device& device, std::size_t left);
    void deliver(RenderedFrame frame);

    const PipelineContext& work_;
    Queue<FrameTask>& loaded_;
    Queue<RenderedFrame>& rendered_;
    std::atomic<Heartbeat*> heartbeat_ = nullptr;
    WorkerRecord worker_;
    std::shared_ptr<const FlatScene> flat_;
    std::string refusal_;  // why that scene does not fit

    mutable std::mutex mutex_;  // for changes to the next two
    std::shared_ptr<const SceneRecord> scene_;
    std::deque<Begun> begun_;

    StageTimings time_;
    Stopwatch watch_, last_delivery_, pace_;
};

}  // namespace raymill
