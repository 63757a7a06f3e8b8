#include "pipeline/assembly_line.h"

#include "base/parallel.h"
#include "cluster/team.h"

#include "scene/shot.h"

namespace raymill {
namespace {

// Loading runs ahead by a few scenes, or by this many frames of one.
constexpr std::size_t kLoadedFrames = 512;
constexpr std::size_t kSceneWeight = kLoadedFrames / 4;

constexpr std::size_t kRenderedBytes = std::size_t{128} << 20;

// Also the size of the largest group, and so a bound on what a kill can lose.
constexpr std::size_t kStagedFrames = 128;

// What a frame takes up besides its pixels; it keeps tiny frames from piling up by the million.
constexpr std::size_t kFrameOverheadBytes = 256 << 10;

}  // namespace

AssemblyLine::AssemblyLine(Work work, std::deque<DeviceThread>& devices)
    : work_(work),
      loaded_(kLoadedFrames),
      rendered_(kRenderedBytes),
      staged_(kStagedFrames),
      ended_(std::async(std::launch::async, [this, &devices] { run(devices); })) {}

void AssemblyLine::rethrow_failure() const {
    if (failure_) std::rethrow_exception(failure_);
}

void AssemblyLine::run(std::deque<DeviceThread>& devices) {
    std::jthread committer;
    std::vector<std::jthread> encoders;
    std::vector<std::future<void>> renderers;
    guarded([&] {
        committer = std::jthread([this] { commit_frames(); });
        for (unsigned i = 0; i < allowed_cores(); ++i)
            encoders.emplace_back([this] { encode_frames(); });
        for (DeviceThread& device : devices) {
            renderers.push_back(device.submit([this](Device& own) {
                guarded([&] { render_frames(own); });
                // After a stop, the loader must not be left waiting for room.
                while (loaded_.pop()) continue;
            }));
        }
        load_frames();
    });
    loaded_.close();
    for (std::future<void>& renderer : renderers) guarded([&] { renderer.get(); });
    rendered_.close();
    encoders.clear();
    staged_.close();
}

void AssemblyLine::load_frames() {
    while (!stop_) {
        const std::optional<std::uint64_t> id = work_.share.next();
        if (!id) return;
        FrameTask task = work_.loader.load(*id);
        if (!task.error.empty()) work_.notices.say("failed: " + task.error);
        if (task.is_new_scene) {
            for (const std::string& warning : task.scene->record.warnings)
                work_.notices.say("warning: " + warning);
        }
        const std::size_t weight = task.is_new_scene ? kSceneWeight : 1;
        loaded_.push(std::move(task), weight);
    }
}

void AssemblyLine::render_frames(Device& device) {
    const DeviceIdentity identity = device.identity();
    const WorkerRecord worker{work_.rank, host_name(), identity.id, identity.model};
    std::shared_ptr<const FlatScene> on_device;
    std::shared_ptr<const SceneRecord> record;  // a copy, so that a waiting frame holds no meshes
    while (std::optional<FrameTask> task = loaded_.pop()) {
        const LoadedScene& scene = *task->scene;
        if (!task->error.empty()) {
            staged_.push({task->frame.id,
                          {},
                          failure_record(work_.job, task->frame, task->error, worker),
                          FrameStatus::failed});
            continue;
        }
        if (scene.flat != on_device) {
            device.load(on_device = scene.flat);
            record = std::make_shared<SceneRecord>(scene.record);
        }
        auto planes = work_.studio.shoot(
            device, make_shot(*scene.flat, work_.job.render, task->frame), stop_);
        if (!planes) return;
        const std::size_t bytes = planes->bytes() + kFrameOverheadBytes;
        rendered_.push({std::move(task->frame), record, std::move(*planes), worker}, bytes);
    }
}

void AssemblyLine::encode_frames() {
    while (std::optional<RenderedFrame> rendered = rendered_.pop()) {
        StagedFrame staged{rendered->frame.id, {}, {}};
        const bool written = guarded([&] {
            ImageRecord images = work_.studio.develop(rendered->planes);
            for (const std::string& warning : images.warnings)
                work_.notices.say("warning: " + warning);
            for (const Output& output : work_.job.outputs) {
                staged.files.push_back(work_.store.stage(
                    staged.id, output, work_.studio.encode(output, rendered->planes)));
            }
            images.files = staged.files;
            staged.record = frame_record(work_.job, rendered->frame, *rendered->scene, images,
                                         rendered->worker);
        });
        if (written) {
            staged_.push(std::move(staged));
        } else {
            work_.store.abandon(staged);
        }
    }
}

// A group is whatever arrived while the last one was being synced.
void AssemblyLine::commit_frames() {
    bool sound = true;  // after a failed append, the next line would be joined to a torn one
    while (std::optional<StagedFrame> next = staged_.pop()) {
        std::vector<StagedFrame> group;
        while (next) {
            group.push_back(std::move(*next));
            next = group.size() < kStagedFrames ? staged_.try_pop() : std::nullopt;
        }
        sound = sound && guarded([&] { work_.store.commit(group); });
        if (sound) {
            committed_ += group.size();
        } else {
            for (const StagedFrame& frame : group) work_.store.abandon(frame);
        }
    }
}

bool AssemblyLine::guarded(const std::function<void()>& step) {
    try {
        step();
        return true;
    } catch (...) {
        if (!failed_.exchange(true)) failure_ = std::current_exception();
        stop();
        return false;
    }
}

}  // namespace raymill
