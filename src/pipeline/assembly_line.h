#pragma once

#include <chrono>
#include <deque>

#include "cluster/frame_share.h"
#include "dataset/frame_store.h"
#include "pipeline/frame_loader.h"
#include "pipeline/notices.h"
#include "pipeline/studio.h"
#include "render/device_thread.h"

namespace raymill {

// One process's stages, each on its own threads so that no device waits for the disk:
//
//     load (one thread) -> render (one a device) -> encode (one a core) -> commit (one thread)
//
// It starts when constructed. After a failure in any stage, the devices stop, and the frames that
// are already rendered are still committed if they can be.
class AssemblyLine {
  public:
    struct Work {
        const Job& job;
        FrameShare& share;
        FrameLoader& loader;
        const Studio& studio;
        FrameStore& store;
        Notices& notices;
        int rank;
    };

    AssemblyLine(Work work, std::deque<DeviceThread>& devices);
    AssemblyLine(const AssemblyLine&) = delete;
    AssemblyLine& operator=(const AssemblyLine&) = delete;
    ~AssemblyLine() { stop(); }

    // Abandons the frames that are on the devices.
    void stop() { stop_ = true; }

    // True once every stage has ended.
    bool wait_for(std::chrono::milliseconds time) const {
        return ended_.wait_for(time) == std::future_status::ready;
    }

    // Frames recorded, as done or as failed.
    std::uint64_t committed() const { return committed_; }
    bool has_failed() const { return failed_; }

    // Call once the stages have ended.
    void rethrow_failure() const;

  private:
    struct RenderedFrame {
        FrameDescription frame;
        std::shared_ptr<const SceneRecord> scene;
        FramePlanes planes;
        WorkerRecord worker;
    };

    void run(std::deque<DeviceThread>& devices);
    void load_frames();
    void render_frames(Device& device);
    void encode_frames();
    void commit_frames();

    // Runs `step`. Returns false, and keeps the first failure, if it throws.
    bool guarded(const std::function<void()>& step);

    Work work_;
    Queue<FrameTask> loaded_;
    Queue<RenderedFrame> rendered_;
    Queue<StagedFrame> staged_;
    std::atomic<bool> stop_ = false;
    std::atomic<bool> failed_ = false;
    std::exception_ptr failure_;
    std::atomic<std::uint64_t> committed_ = 0;
    std::future<void> ended_;  // last, since its destructor waits for the threads
};

}  // namespace raymill
