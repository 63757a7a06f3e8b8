#include "pipeline/assembly_line.h"

#include "base/parallel.h"
#include "cluster/team.h"
#include "image/exr.h"
#include "image/png.h"

namespace raymill {
namespace {

constexpr std::size_t kRenderedBytes = std::size_t{128} << 20;

// Also the size of the largest group, and so a bound on what a kill can lose.
constexpr std::size_t kStagedFrames = 128;

// What a frame takes up besides its pixels; it keeps tiny frames from piling up by the million.
constexpr std::size_t kFrameOverheadBytes = 256 << 10;

SceneRecord record_of(const FlatScene& scene) {
    SceneRecord record{scene.object_to_world, {}, scene.warnings};
    for (const FlatScene::Input& input : scene.inputs) record.inputs[input.file.name] = input.hash;
    return record;
}

std::string encode(const Picture& picture, const Output& output) {
    return output.format == FileFormat::exr ? encode_exr(picture.linear)
                                            : encode_png(picture.display);
}

}  // namespace

AssemblyLine::AssemblyLine(Work work, std::deque<DeviceThread>& devices)
    : work_(std::move(work)),
      scene_record_(record_of(work_.scene)),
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
            renderers.push_back(
                device.submit([this](Device& own) { guarded([&] { render_frames(own); }); }));
        }
    });
    for (std::future<void>& renderer : renderers) guarded([&] { renderer.get(); });
    rendered_.close();
    encoders.clear();
    staged_.close();
}

void AssemblyLine::render_frames(Device& device) {
    const DeviceIdentity identity = device.identity();
    const WorkerRecord worker{work_.rank, host_name(), identity.id, identity.model};
    while (const std::optional<std::uint64_t> id = work_.next_frame()) {
        FrameDescription frame = describe_frame(work_.job, *id);
        auto picture = device.render(make_shot(work_.scene, work_.job.render, frame), stop_);
        if (!picture) return;
        const std::size_t bytes = picture->linear.values.size() * sizeof(uint16_t) +
                                  picture->display.values.size() + kFrameOverheadBytes;
        rendered_.push({std::move(frame), std::move(*picture), worker}, bytes);
    }
}

void AssemblyLine::encode_frames() {
    while (const std::optional<RenderedFrame> rendered = rendered_.pop()) {
        StagedFrame staged{rendered->frame.id, {}, {}};
        const bool written = guarded([&] {
            for (const Output& output : work_.job.outputs) {
                staged.files.push_back(
                    work_.store.stage(staged.id, output, encode(rendered->picture, output)));
            }
            staged.record = frame_record(work_.job, rendered->frame, scene_record_, staged.files,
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
