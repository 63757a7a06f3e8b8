#pragma once

#include "dataset/write/stream_store.h"
#include "pipeline/control_loop.h"

namespace raymill {

// Takes the place of the workload and the dispatcher when frames go to standard output. It grants
// them a few at a time, so that a job of any length needs the same memory.
class Streamer {
  public:
    Streamer(const RenderOptions& options, const Job& job, std::size_t devices);

    // That of the ids, but it tells the scout where an asset's frames start.
    FrameOrder order() const {
        return {layout_.order.stride, layout_.order.assets,
                layout_.order.stride * layout_.order.assets};
    }

    const FrameSet& pending() const { return own_; }
    WorkQueue& work_queue() { return work_queue_; }
    Store& store() { return store_; }

    // Until the frames run out, the reader goes, or a signal or a failure stops the line.
    Outcome serve(Pipeline& pipeline);

  private:
    FrameSet next_ids();
    Outcome conclude(const std::string& failure, double seconds) const;

    const RenderOptions& options_;
    Layout layout_;
    FrameSet own_;  // places in the layout, so that a shard has the same frames as on a disk
    std::uint64_t next_id_ = 0;
    WorkQueue work_queue_;
    StreamStore store_;
};

}  // namespace raymill
