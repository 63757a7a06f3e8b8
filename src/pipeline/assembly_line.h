#pragma once

#include <deque>

#include "cluster/backlog.h"
#include "dataset/input_ledger.h"
#include "dataset/store.h"
#include "pipeline/frame_loader.h"
#include "pipeline/notices.h"
#include "pipeline/studio.h"
#include "render/device_thread.h"

namespace raymill {

// One process's stages, each on its own threads so that no device waits for the disk:
//
//     load (one thread) -> render (one a device) -> encode (one a core) -> commit (one thread)
//
// It starts when constructed, and works through the backlog until it is stopped. After a failure in
// any stage, the devices stop, and the frames that are already rendered are still committed if they
// can be.
class AssemblyLine {
  public:
    struct Work {
        const Job& job;
        const std::filesystem::path& dataset;
        FrameOrder order;
        Backlog& backlog;
        FrameLoader& loader;
        const Studio& studio;
        Store& store;
        InputLedger& ledger;
        Notices& notices;
        std::atomic<bool>& stop;
        int rank;
        bool allows_changed_inputs;
    };

    AssemblyLine(const Work& work, std::deque<DeviceThread>& devices);
    AssemblyLine(const AssemblyLine&) = delete;
    AssemblyLine& operator=(const AssemblyLine&) = delete;
    ~AssemblyLine() { stop(); }

    // Abandons the frames that are on the devices.
    void stop();

    bool has_ended() const {
        return ended_.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    }

    // The first, if there was one.
    std::string failure() const;

    enum class Stall { none, device, disk };

    // Call it often, from one thread. A stall is a failure, after which the line can never end, and
    // must not be destroyed.
    Stall find_stall(double now, double timeout_seconds);

  private:
    struct RenderedFrame {
        FrameDescription frame;
        std::shared_ptr<const SceneRecord> scene;
        FramePlanes planes;
        WorkerRecord worker;
    };

    // What a device is working on.
    struct Station {
        std::atomic<Pulse*> pulse = nullptr;
        std::uint64_t id = 0;
        std::shared_ptr<const SceneRecord>
            scene;  // a copy, so that a waiting frame holds no meshes
        std::shared_ptr<const FlatScene> flat;
        std::string refusal;  // why that scene does not fit
    };

    void run(std::deque<DeviceThread>& devices);
    void load_frames();
    void render_frames(Device& device, Station& station);
    std::optional<FramePlanes> render_frame(Device& device, Station& station,
                                            const FrameTask& task);
    void note_fault(const Station& station, const std::string& cause);
    void encode_frames();
    void commit_frames();
    void finish(const Store::Ids& ids) const;

    // Runs `step`. Returns false, and keeps the first failure, if it throws.
    bool guarded(const std::function<void()>& step);

    Work work_;
    std::deque<Station> stations_;
    Queue<FrameTask> loaded_;
    Queue<RenderedFrame> rendered_;
    Queue<std::pair<StagedFrame, std::shared_ptr<const SceneRecord>>> staged_;
    Pulse disk_;
    Stall stall_ = Stall::none;
    mutable std::mutex mutex_;  // for the failure, and the stations' frames
    std::string failure_;
    std::future<void> ended_;  // last, since its destructor waits for the threads
};

}  // namespace raymill
