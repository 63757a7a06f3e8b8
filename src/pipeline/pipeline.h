#pragma once

#include <deque>

#include "pipeline/device_worker.h"
#include "render/renderer_thread.h"

namespace raymill {

// One process's stages, each on its own threads so that no device waits for the disk:
//
//     prefetch -> load -> render (one thread a device) -> encode (one a core) -> commit
//
// The first stage plans frames and requests their files, which the cache loads in the background.
// The second waits for those files and edits the scene.
//
// A Pipeline starts when it is constructed, and takes frames from the work queue until it is
// stopped. After a failure in any stage, the devices stop, and the frames that are already rendered
// are still committed if they can be.
class Pipeline {
  public:
    // Frames are rendered in order, so the other loaders need later files to go on with while one
    // is busy with a large file.
    static constexpr std::size_t kFilesAheadPerLoader = 4;

    Pipeline(const PipelineContext& work, std::deque<RendererThread>& devices);
    Pipeline(const Pipeline&) = delete;
    Pipeline& operator=(const Pipeline&) = delete;
    ~Pipeline() { stop(); }

    // Abandons the frames that are on the devices.
    void stop();

    bool has_ended() const {
        return ended_.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    }

    // Returns the first failure, if there was one.
    std::string failure() const;

    // Returns true if the pipeline has stopped because its host lacks a file that another has.
    bool has_withdrawn() const { return has_withdrawn_; }

    // The timings are valid once the pipeline has ended.
    const StageTimings& stage_timings() const { return time_; }

    enum class Stall { none, device, disk };

    // Call this often, from one thread. A stall is a failure, after which the pipeline can never
    // end, and must not be destroyed.
    Stall find_stall(double now, double timeout_seconds);

  private:
    void run(std::deque<RendererThread>& devices);
    void prefetch_frames();
    void load_frames();
    void withdraw(const std::string& cause);
    void encode_frames();
    void encode(RenderedFrame& rendered, StagedFrame& staged);
    void add_up_time();
    void commit_frames();
    void finish(const Store::Ids& ids);

    // Runs `step`. Returns false, and keeps the first failure, if it throws.
    bool guarded(const std::function<void()>& step);

    PipelineContext work_;
    std::deque<DeviceWorker> workers_;
    FrameLoader frame_loader_;
    Queue<PrefetchedFrame> prefetched_;
    Queue<FrameTask> loaded_;
    Queue<RenderedFrame> rendered_;
    Queue<std::pair<StagedFrame, std::shared_ptr<const SceneRecord>>> staged_;
    Heartbeat disk_;
    std::atomic<double> encoding_seconds_ = 0, writing_seconds_ = 0;  // of all encoders
    Stopwatch clock_;
    std::atomic<double> encoded_at_ = 0, committed_at_ = 0;  // when the last frame was, by clock_
    StageTimings time_;
    Stall stall_ = Stall::none;
    std::atomic<bool> has_withdrawn_ = false;
    mutable std::mutex mutex_;  // for the failure
    std::string failure_;
    std::future<void> ended_;  // last, since its destructor waits for the threads
};

}  // namespace raymill
