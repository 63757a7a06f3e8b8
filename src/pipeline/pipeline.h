#pragma once

#include <deque>

#include "pipeline/device_worker.h"
#include "render/device_thread.h"

namespace raymill {

// One process's stages, each on its own threads so that no device waits for the disk:
//
//     scout -> load -> render (one a device) -> encode (one a core) -> commit
//
// The scout starts the files of the next few assets in the loader processes.
//
// It starts when constructed, and works through the backlog until it is stopped. After a failure in
// any stage, the devices stop, and the frames that are already rendered are still committed if they
// can be.
class Pipeline {
  public:
    Pipeline(const PipelineContext& work, std::deque<DeviceThread>& devices);
    Pipeline(const Pipeline&) = delete;
    Pipeline& operator=(const Pipeline&) = delete;
    ~Pipeline() { stop(); }

    // Abandons the frames that are on the devices.
    void stop();

    bool has_ended() const {
        return ended_.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    }

    // The first, if there was one.
    std::string failure() const;

    // Once it has ended.
    const StageTimings& stage_timings() const { return time_; }

    enum class Stall { none, device, disk };

    // Call it often, from one thread. A stall is a failure, after which the line can never end, and
    // must not be destroyed.
    Stall find_stall(double now, double timeout_seconds);

  private:
    struct Prefetched {
        std::uint64_t id = 0;
        std::vector<LoaderPool::EarlyLoad> early;
    };

    void run(std::deque<DeviceThread>& devices);
    void prefetch_frames();
    void load_frames();
    void encode_frames();
    void encode(RenderedFrame& rendered, StagedFrame& staged);
    void add_up_time();
    void commit_frames();
    void finish(const Store::Ids& ids);

    // Runs `step`. Returns false, and keeps the first failure, if it throws.
    bool guarded(const std::function<void()>& step);

    PipelineContext work_;
    std::deque<DeviceWorker> workers_;
    Queue<Prefetched> prefetched_;
    Queue<FrameTask> loaded_;
    Queue<RenderedFrame> rendered_;
    Queue<std::pair<StagedFrame, std::shared_ptr<const SceneRecord>>> staged_;
    Heartbeat disk_;
    std::atomic<double> encoding_seconds_ = 0, writing_seconds_ = 0;  // of all encoders
    Stopwatch clock_;
    std::atomic<double> encoded_at_ = 0, committed_at_ = 0;  // the last frame, by that clock
    StageTimings time_;
    Stall stall_ = Stall::none;
    mutable std::mutex mutex_;  // for the failure
    std::string failure_;
    std::future<void> ended_;  // last, since its destructor waits for the threads
};

}  // namespace raymill
