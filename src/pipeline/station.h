#pragma once

#include "base/stopwatch.h"
#include "pipeline/line_work.h"

namespace raymill {

// One device's place in the assembly line. It begins a frame before it collects the one before, so
// that the device never waits for the host. The frames that are under way are all of one scene, so
// that a fault cannot be laid on another.
class Station {
  public:
    Station(const LineWork& work, Queue<FrameTask>& loaded, Queue<RenderedFrame>& rendered)
        : work_(work), loaded_(loaded), rendered_(rendered) {}

    // On the device's thread, until the queue is closed or the line stops.
    void run(Device& device);

    // Any thread may call these two. The pulse is null before `run`.
    Pulse* pulse() const { return pulse_; }
    void note_fault(const std::string& cause) const;

    // Once `run` has returned. All waits for room count as waits for the encoders.
    const TimeSheet& time_sheet() const { return time_; }

    // Since it last handed on a frame.
    double idle_seconds() const { return last_delivery_.seconds(); }

  private:
    struct Begun {
        FrameDescription frame;
        Shot shot;
    };

    std::optional<FrameTask> next_task(Device& device);
    void take(Device& device, FrameTask task);
    void begin(Device& device, const FrameTask& task);
    void collect_until(Device& device, std::size_t left);
    void deliver(RenderedFrame frame);

    const LineWork& work_;
    Queue<FrameTask>& loaded_;
    Queue<RenderedFrame>& rendered_;
    std::atomic<Pulse*> pulse_ = nullptr;
    WorkerRecord worker_;
    std::shared_ptr<const FlatScene> flat_;
    std::string refusal_;  // why that scene does not fit

    mutable std::mutex mutex_;  // for changes to the next two
    std::shared_ptr<const SceneRecord> scene_;
    std::deque<Begun> begun_;

    TimeSheet time_;
    Stopwatch watch_, last_delivery_, pace_;
};

}  // namespace raymill
