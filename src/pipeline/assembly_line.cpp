#include "pipeline/assembly_line.h"

#include <fmt/core.h>

#include "base/parallel.h"
#include "pipeline/outcome.h"
#include "scene/shot.h"

namespace raymill {
namespace {

// Loading runs ahead by a few scenes, or by this many frames of one.
constexpr std::size_t kLoadedFrames = 512;
constexpr std::size_t kSceneWeight = kLoadedFrames / 4;

constexpr std::size_t kRenderedBytes = std::size_t{128} << 20;

// Also the size of the largest group, and so a bound on what a kill can lose. Each MiB that a frame
// holds in memory counts as one more.
constexpr std::size_t kStagedFrames = 128;

// What a frame takes up besides its pixels; it keeps tiny frames from piling up by the million.
constexpr std::size_t kFrameOverheadBytes = 256 << 10;

std::size_t weight_of(const StagedFrame& frame) {
    std::size_t bytes = 0;
    for (const FileRecord& file : frame.files) bytes += file.contents.size();
    return 1 + (bytes >> 20);
}

}  // namespace

AssemblyLine::AssemblyLine(const Work& work, std::deque<DeviceThread>& devices)
    : work_(work),
      stations_(devices.size()),
      loaded_(kLoadedFrames),
      rendered_(kRenderedBytes),
      staged_(kStagedFrames),
      ended_(std::async(std::launch::async, [this, &devices] { run(devices); })) {}

// NOLINTNEXTLINE(readability-make-member-function-const): it stops the line
void AssemblyLine::stop() {
    work_.stop = true;
    work_.backlog.close();
}

std::string AssemblyLine::failure() const {
    const std::lock_guard lock(mutex_);
    return failure_;
}

AssemblyLine::Stall AssemblyLine::find_stall(double now, double timeout_seconds) {
    if (stall_ != Stall::none) return stall_;
    const auto fail = [&](const std::string& what, Stall stall, const Station* station) {
        stall_ = stall;
        const std::string cause =
            fmt::format("{} has not answered for {:g} s (--timeout)", what, timeout_seconds);
        guarded([&] { throw RunError(cause); });
        if (station != nullptr) guarded([&] { note_fault(*station, cause); });
    };
    if (disk_.seconds_still(now) > timeout_seconds)
        fail(work_.dataset.string() + ": the disk", Stall::disk, nullptr);
    for (const Station& station : stations_) {
        Pulse* pulse = station.pulse;
        if (stall_ == Stall::none && pulse != nullptr &&
            pulse->seconds_still(now) > timeout_seconds)
            fail("the GPU", Stall::device, &station);
    }
    return stall_;
}

void AssemblyLine::run(std::deque<DeviceThread>& devices) {
    std::jthread committer;
    std::vector<std::jthread> encoders;
    std::vector<std::future<void>> renderers;
    guarded([&] {
        committer = std::jthread([this] { commit_frames(); });
        for (unsigned i = 0; i < allowed_cores(); ++i)
            encoders.emplace_back([this] { encode_frames(); });
        for (std::size_t i = 0; i < devices.size(); ++i) {
            renderers.push_back(devices[i].submit([this, i](Device& own) {
                guarded([&] { render_frames(own, stations_[i]); });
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
    while (const std::optional<std::uint64_t> place = work_.backlog.next()) {
        FrameTask task = work_.loader.load(work_.order.id_at(*place));
        if (task.error.empty())
            task.error = work_.ledger.objection(task.frame.variant, task.scene->record,
                                                work_.allows_changed_inputs);
        if (task.is_new_scene) {
            for (const std::string& warning : task.scene->record.warnings)
                work_.notices.say("warning: " + warning);
        }
        const std::size_t weight = task.is_new_scene ? kSceneWeight : 1;
        loaded_.push(std::move(task), weight);
    }
}

void AssemblyLine::render_frames(Device& device, Station& station) {
    const DeviceIdentity identity = device.identity();
    const WorkerRecord worker{work_.rank, host_name(), identity.id, identity.model};
    station.pulse = &device.pulse;
    while (std::optional<FrameTask> task = loaded_.pop()) {
        if (work_.stop) return;
        if (!work_.backlog.start(work_.order.place_of(task->frame.id))) continue;
        std::optional<FramePlanes> planes;
        if (task->error.empty()) {
            planes = render_frame(device, station, *task);
            task->error = station.refusal;
        }
        if (!task->error.empty()) {
            work_.notices.say("failed: " + task->error);
            staged_.push({{task->frame.id,
                           {},
                           failure_record(work_.job, task->frame, task->error, worker),
                           FrameStatus::failed,
                           {}},
                          nullptr});
        } else if (planes) {
            const std::size_t bytes = planes->bytes() + kFrameOverheadBytes;
            rendered_.push({std::move(task->frame), station.scene, std::move(*planes), worker},
                           bytes);
        } else {
            return;
        }
        work_.backlog.end();
    }
}

std::optional<FramePlanes> AssemblyLine::render_frame(Device& device, Station& station,
                                                      const FrameTask& task) {
    const bool is_new = task.scene->flat != station.flat;
    {
        const std::lock_guard lock(mutex_);
        station.id = task.frame.id;
        if (is_new) station.scene = std::make_shared<SceneRecord>(task.scene->record);
    }
    try {
        if (is_new) {
            station.refusal.clear();
            device.load(station.flat = task.scene->flat);
        }
        if (station.refusal.empty())
            return work_.studio.shoot(
                device, make_shot(*station.flat, work_.job.render, task.frame), work_.stop);
    } catch (const InputError& error) {
        for (const ListedInput& input : station.scene->listed) station.refusal += input.name + ": ";
        station.refusal += error.what();
    } catch (const DeviceFault& fault) {
        note_fault(station, fault.what());
        throw RunError(
            fmt::format("{}, in frame {}. The next run tries that frame alone, and goes on without "
                        "it if it is to blame",
                        fault.what(), task.frame.id));
    }
    return std::nullopt;
}

void AssemblyLine::note_fault(const Station& station, const std::string& cause) {
    std::unique_lock lock(mutex_);
    const std::string line = fault_line(
        station.id,
        InputLedger::describe_fault(station.id / work_.job.view_count(), *station.scene, cause));
    lock.unlock();
    JournalWriter(work_.dataset, new_worker_id()).append(line);
}

void AssemblyLine::encode_frames() {
    while (std::optional<RenderedFrame> rendered = rendered_.pop()) {
        StagedFrame staged{.id = rendered->frame.id};
        const bool written = guarded([&] {
            ImageRecord images = work_.studio.develop(rendered->planes);
            for (const std::string& warning : images.warnings)
                work_.notices.say("warning: " + warning);
            for (const Output& output : work_.job.outputs) {
                std::string bytes = work_.studio.encode(output, rendered->planes);
                const Pulse::Busy busy(disk_);
                const FileRecord& file = staged.files.emplace_back(
                    work_.store.stage(staged.id, output, std::move(bytes)));
                images.files.push_back({output, file.path, file.bytes, file.hash, {}});
            }
            staged.record = frame_record(work_.job, rendered->frame, *rendered->scene, images,
                                         rendered->worker);
        });
        if (written) {
            const std::size_t weight = weight_of(staged);
            staged_.push({std::move(staged), rendered->scene}, weight);
        } else {
            work_.store.abandon(staged);
        }
    }
}

// A group is whatever arrived while the last one was being synced.
void AssemblyLine::commit_frames() {
    bool sound = true;  // after a failed append, the next line would be joined to a torn one
    while (auto next = staged_.pop()) {
        std::vector<StagedFrame> group;
        for (std::size_t weight = 0; next;
             next = weight < kStagedFrames ? staged_.try_pop() : std::nullopt) {
            StagedFrame& frame = group.emplace_back(std::move(next->first));
            if (next->second) frame.notes = work_.ledger.note(frame.id, *next->second);
            weight += weight_of(frame);
        }
        const Pulse::Busy busy(disk_);
        sound = sound && guarded([&] { finish(work_.store.commit(group)); });
        if (sound) continue;
        for (const StagedFrame& frame : group) work_.store.abandon(frame);
    }
    const Pulse::Busy busy(disk_);
    if (sound) guarded([&] { finish(work_.store.flush()); });
}

void AssemblyLine::finish(const Store::Ids& ids) const {
    std::vector<FrameSet::Range> places;
    places.reserve(ids.size());
    for (const std::uint64_t id : ids)
        places.push_back({work_.order.place_of(id), work_.order.place_of(id) + 1});
    work_.backlog.finish(FrameSet::of(std::move(places)));
}

bool AssemblyLine::guarded(const std::function<void()>& step) {
    const Outcome outcome = attempt(step);
    if (!outcome.failed()) return true;
    const std::lock_guard lock(mutex_);
    if (failure_.empty() && outcome.code != ExitCode::stopped) failure_ = outcome.message;
    stop();
    return false;
}

}  // namespace raymill
