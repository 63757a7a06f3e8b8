#pragma once

#include "dataset/write/stream_store.h"
#include "pipeline/control_loop.h"

namespace raymill {

// Replaces the ResumeState and the Dispatcher when frames go to standard output. It grants the work
// queue a few frames at a time, so that a job of any length needs the same memory.
class Streamer {
  public:
    Streamer(const RenderOptions& options, const Job& job, std::size_t devices);

    // Frames are streamed in the order of their ids. This order leaves the ids as they are, but
    // still tells the prefetcher where each asset's frames start.
    FrameOrder order() const {
        return {layout_.order.stride, layout_.order.assets,
                layout_.order.stride * layout_.order.assets};
    }

    const FrameSet& pending() const { return own_; }
    WorkQueue& work_queue() { return work_queue_; }
    Store& store() { return store_; }

    // Feeds the pipeline until the frames run out, the reader closes the stream, or a signal or a
    // failure stops the run.
    Outcome serve(Pipeline& pipeline, double start_up_seconds);

  private:
    FrameSet next_ids();
    Outcome conclude(const std::string& failure, double seconds, double start_up_seconds) const;

    const RenderOptions& options_;
    Layout layout_;
    // These are schedule indices of the layout, so that a shard has the same frames as on a disk.
    FrameSet own_;
    std::uint64_t next_id_ = 0;
    WorkQueue work_queue_;
    StreamStore store_;
};

}  // namespace raymill
