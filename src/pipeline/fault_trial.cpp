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
    std::uint64_t control_beats =
        0;  // if not 0, a plain sphere takes the scene's place for this long

    void pass(Wire& wire) {
        JobRequest& job = options.job;
        wire(ordinal, id, control_beats, job.overrides, job.loading.strict, job.limits,
             options.gpu_bytes, options.timeout_seconds);
        for (std::filesystem::path* path : {&job.file, &job.loading.root, &options.output})
            wire.path(*path);
    }
};

struct Finding {
    std::string fault;    // why the GPU faulted or hung, if it did
    std::string failure;  // of the trial itself
    std::uint64_t beats = 0;
};

std::string fault_on(DeviceThread& thread, const Trial& trial, const Job& job,
                     const std::shared_ptr<const FlatScene>& scene, const FrameDescription& frame,
                     Pulse* pulse) {
    std::future<void> done = thread.submit(
        [&job, &trial, scene, shot = make_shot(*scene, job.render, frame)](Device& device) {
            device.load(scene);
            const Studio studio(job);
            do {
                studio.begin(device, shot, false);
                studio.collect(device, shot);
            } while (device.pulse.beats() < trial.control_beats);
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

Finding try_frame(const Trial& trial, DeviceThread& thread) {
    const JobRequest& request = trial.options.job;
    // Static, since a device that hangs still refers to it.
    static const Job job =
        load_job(request.file, request.overrides, read_kept_lists(trial.options.output));
    LoaderProcess process(request.limits, [] { return false; });
    AssetCache cache(request.loading, process.as_loader());
    const FrameTask task = FrameLoader(job, cache, FrameLoader::Purpose::render).load(trial.id);
    if (!task.error.empty()) return {};
    const SceneDescription sphere{.objects = {{.id = 1, .shape = Shape::sphere}},
                                  .environment = {.color = {1, 1, 1}}};
    const auto scene = trial.control_beats > 0
                           ? std::make_shared<FlatScene>(flatten_scene(sphere, cache))
                           : task.scene->flat;
    Pulse* pulse = nullptr;
    thread.submit([&](Device& device) { pulse = &device.pulse; }).get();
    return {fault_on(thread, trial, job, scene, task.frame, pulse), "", pulse->beats()};
}

Finding in_new_process(Trial trial) {
    const ChildProcess child({kTrialCommand});
    Finding finding;
    try {
        Wire out(child.socket(), Wire::Direction::out);
        trial.pass(out);
        Wire(child.socket(), Wire::Direction::in, [] {
            if (stop_was_signalled()) throw Interrupted();
        })(finding.fault, finding.failure, finding.beats);
    } catch (const WireClosed&) {
        finding.failure =
            "the process that tried frame " + std::to_string(trial.id) + " alone was killed";
    }
    if (!finding.failure.empty()) throw RunError(finding.failure);
    return finding;
}

}  // namespace

bool faults_alone(const RenderOptions& options, int ordinal, std::uint64_t id) {
    const Finding own = in_new_process({options, ordinal, id});
    if (own.fault.empty()) return false;
    // A GPU that fails now and then must get ample chance to.
    const Finding control = in_new_process({options, ordinal, id, 4 * own.beats + 32});
    if (!control.fault.empty())
        throw RunError("the GPU fails even on a plain sphere: " + control.fault);
    return true;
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
    Finding finding;
    try {
        finding = try_frame(trial, thread);
    } catch (const std::exception& error) {
        finding.failure = error.what();
    }
    Wire(socket, Wire::Direction::out)(finding.fault, finding.failure, finding.beats);
    _exit(0);  // the device's thread may never end
}

}  // namespace raymill
