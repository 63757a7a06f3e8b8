#include "pipeline/fault_trial.h"

#include <unistd.h>

#include "base/wire.h"
#include "dataset/kept_lists.h"
#include "pipeline/frame_loader.h"
#include "pipeline/stop_signals.h"
#include "pipeline/studio.h"
#include "render/device_thread.h"
#include "scene/shot.h"

namespace raymill {
namespace {

struct Trial {
    RenderOptions options;
    int ordinal = 0;
    std::uint64_t id = 0;

    void pass(Wire& wire) {
        JobRequest& job = options.job;
        wire(ordinal, id, job.overrides, job.loading.strict, job.limits, options.gpu_bytes,
             options.timeout_seconds);
        for (std::filesystem::path* path : {&job.file, &job.loading.root, &options.output})
            wire.path(*path);
    }
};

// Why the GPU faulted or hung on this scene; empty if it did neither.
std::string fault_on(DeviceThread& thread, const Trial& trial, const Job& job,
                     const std::shared_ptr<const FlatScene>& scene, const FrameDescription& frame) {
    Pulse* pulse = nullptr;
    thread.submit([&](Device& device) { pulse = &device.pulse; }).get();
    std::future<void> done =
        thread.submit([&job, scene, shot = make_shot(*scene, job.render, frame)](Device& device) {
            device.load(scene);
            Studio(job).shoot(device, shot, false);
        });
    for (WakingClock clock;
         done.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready;) {
        if (pulse->seconds_still(clock.now()) > trial.options.timeout_seconds)
            return "it does not answer";
    }
    try {
        done.get();
    } catch (const DeviceFault& fault) {
        return fault.what();
    } catch (const InputError&) {  // it will fail in the ordinary way
    }
    return "";
}

bool try_frame(const Trial& trial, DeviceThread& thread) {
    const JobRequest& request = trial.options.job;
    // Static, since a device that hangs still refers to it.
    static const Job job =
        load_job(request.file, request.overrides, read_kept_lists(trial.options.output));
    LoaderProcess process(request.limits, [] { return false; });
    AssetCache cache(request.loading, process.as_loader());
    const FrameTask task = FrameLoader(job, cache, FrameLoader::Purpose::render).load(trial.id);
    if (!task.error.empty()) return false;
    const SceneDescription sphere{.objects = {{.id = 1, .shape = Shape::sphere}},
                                  .environment = {.color = {1, 1, 1}}};
    const std::string own_fault = fault_on(
        thread, trial, job, std::make_shared<FlatScene>(flatten_scene(sphere, cache)), task.frame);
    if (!own_fault.empty()) throw RunError("the GPU fails even on a plain sphere: " + own_fault);
    return !fault_on(thread, trial, job, task.scene->flat, task.frame).empty();
}

}  // namespace

bool faults_alone(const RenderOptions& options, int ordinal, std::uint64_t id) {
    const ChildProcess child({kTrialCommand});
    bool faults = false;
    std::string failure;
    try {
        Wire out(child.socket(), Wire::Direction::out);
        Trial{options, ordinal, id}.pass(out);
        Wire(child.socket(), Wire::Direction::in, [] {
            if (stop_was_signalled()) throw Interrupted();
        })(faults, failure);
    } catch (const WireClosed&) {
        failure = "the process that tried frame " + std::to_string(id) + " alone was killed";
    }
    if (!failure.empty()) throw RunError(failure);
    return faults;
}

void serve_trial() {
    const int socket = become_child();
    Wire in(socket, Wire::Direction::in);
    Trial trial;
    trial.pass(in);
    DeviceThread thread([&] {
        return open_cuda_device(
            {.ordinal = trial.ordinal, .memory_bytes = trial.options.gpu_bytes});
    });
    bool faults = false;
    std::string failure;
    try {
        faults = try_frame(trial, thread);
    } catch (const std::exception& error) {
        failure = error.what();
    }
    Wire(socket, Wire::Direction::out)(faults, failure);
    _exit(0);  // the device's thread may never end
}

}  // namespace raymill
