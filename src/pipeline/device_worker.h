#pragma once

#include <deque>

#include "base/clock.h"
#include "base/queue.h"
#include "pipeline/pipeline_context.h"
#include "schedule/stage_timings.h"

namespace raymill {

// The pipeline's render stage for one device. It submits a frame before it collects the one before,
// so that the device never waits for the host. Each frame in flight keeps its own scene's record,
// so a fault can be traced to the assets that were on the GPU.
class DeviceWorker {
  public:
    DeviceWorker(const PipelineContext& work, Queue<FrameTask>& loaded,
                 Queue<RenderedFrame>& rendered)
        : work_(work), loaded_(loaded), rendered_(rendered) {}

    // Runs on the renderer's thread, until the queue is closed or the pipeline stops.
    void run(Renderer& renderer);

    // Any thread may call these two. The heartbeat is null before run().
    Heartbeat* heartbeat() const { return heartbeat_; }
    void note_fault(const std::string& cause) const;

    // The timings are valid once run() has returned. Every wait for room in the next queue counts
    // as a wait for the encoders.
    const StageTimings& stage_timings() const { return time_; }

    // Returns the time since the worker last passed a frame to the encoders.
    double idle_seconds() const { return last_delivery_.seconds(); }

  private:
    struct InFlight {
        FrameDescription frame;
        std::shared_ptr<const SceneRecord> scene;
    };

    std::optional<FrameTask> next_task(Renderer& renderer);
    void take(Renderer& renderer, FrameTask task);
    void submit(Renderer& renderer, const FrameTask& task);
    void collect_until(Renderer& renderer, std::size_t left);
    void deliver(RenderedFrame frame);

    const PipelineContext& work_;
    Queue<FrameTask>& loaded_;
    Queue<RenderedFrame>& rendered_;
    std::atomic<Heartbeat*> heartbeat_ = nullptr;
    WorkerRecord worker_;

    std::shared_ptr<const SceneRecord> refused_;  // the last scene that did not fit the device
    std::string refusal_;

    mutable std::mutex mutex_;  // guards changes to in_flight_
    std::deque<InFlight> in_flight_;

    StageTimings time_;
    Stopwatch watch_, last_delivery_, pace_;
};

}  // namespace raymill
