#include "pipeline/fault_isolation.h"

#include <unistd.h>

#include "base/socket_archive.h"
#include "dataset/kept_lists.h"
#include "pipeline/frame_loader.h"
#include "pipeline/output_plan.h"
#include "pipeline/stop_signals.h"
#include "render/device_thread.h"
#include "render/render_params.h"

namespace raymill {
namespace {

struct IsolatedRun {
    RenderOptions options;
    int ordinal = 0;
    std::uint64_t id = 0;
    std::uint64_t control_beats =
        0;  // if not 0, a plain sphere takes the scene's place for this long

    void pass(SocketArchive& archive) {
        JobRequest& job = options.job;
        archive(ordinal, id, control_beats, job.overrides, job.loading.strict, job.limits,
                options.gpu_bytes, options.timeout_seconds);
        for (std::filesystem::path* path : {&job.file, &job.loading.root, &options.output})
            archive.path(*path);
    }
};

struct IsolationResult {
    std::string fault;    // why the GPU faulted or hung, if it did
    std::string failure;  // of the trial itself
    std::uint64_t beats = 0;
};

std::string fault_on(DeviceThread& thread, const IsolatedRun& run, const Job& job,
                     const std::shared_ptr<const FlatScene>& scene, const FrameDescription& frame,
                     Heartbeat* heartbeat) {
    std::future<void> done = thread.submit(
        [&job, &run, scene, params = make_params(*scene, job.render, frame)](Device& device) {
            device.load(scene);
            const OutputPlan outputs(job);
            do {
                outputs.submit(device, params, false);
                outputs.wait(device, params);
            } while (device.heartbeat.beats() < run.control_beats);
        });
    for (WakingClock clock;
         done.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready;) {
        if (heartbeat->seconds_still(clock.now()) > run.options.timeout_seconds)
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

IsolationResult try_frame(const IsolatedRun& run, DeviceThread& thread) {
    const JobRequest& request = run.options.job;
    // Static, since a device that hangs still refers to it.
    static const Job job =
        load_job(request.file, request.overrides, read_kept_lists(run.options.output));
    LoaderProcess process(request.limits, [] { return false; });
    AssetCache cache(request.loading, process.as_loader());
    const FrameTask task = FrameLoader(job, cache, FrameLoader::Purpose::render).load(run.id);
    if (!task.error.empty()) return {};
    const SceneDescription sphere{.objects = {{.id = 1, .shape = Shape::sphere}},
                                  .environment = {.color = {1, 1, 1}}};
    const auto scene = run.control_beats > 0
                           ? std::make_shared<FlatScene>(flatten_scene(sphere, cache))
                           : task.scene->flat;
    Heartbeat* heartbeat = nullptr;
    thread.submit([&](Device& device) { heartbeat = &device.heartbeat; }).get();
    return {fault_on(thread, run, job, scene, task.frame, heartbeat), "", heartbeat->beats()};
}

IsolationResult in_new_process(IsolatedRun run) {
    const ChildProcess child({kIsolationCommand});
    IsolationResult result;
    try {
        SocketArchive out(child.socket(), SocketArchive::Direction::out);
        run.pass(out);
        SocketArchive(child.socket(), SocketArchive::Direction::in, [] {
            if (stop_was_signalled()) throw Interrupted();
        })(result.fault, result.failure, result.beats);
    } catch (const SocketClosed&) {
        result.failure =
            "the process that tried frame " + std::to_string(run.id) + " alone was killed";
    }
    if (!result.failure.empty()) throw RunError(result.failure);
    return result;
}

}  // namespace

bool faults_alone(const RenderOptions& options, int ordinal, std::uint64_t id) {
    const IsolationResult own = in_new_process({options, ordinal, id});
    if (own.fault.empty()) return false;
    // A GPU that fails now and then must get ample chance to.
    const IsolationResult control = in_new_process({options, ordinal, id, 4 * own.beats + 32});
    if (!control.fault.empty())
        throw RunError("the GPU fails even on a plain sphere: " + control.fault);
    return true;
}

void serve_isolated_frame() {
    const int socket = become_child();
    SocketArchive in(socket, SocketArchive::Direction::in);
    IsolatedRun run;
    run.pass(in);
    DeviceThread thread([&] {
        return open_cuda_device({.ordinal = run.ordinal, .memory_bytes = run.options.gpu_bytes});
    });
    IsolationResult result;
    try {
        result = try_frame(run, thread);
    } catch (const std::exception& error) {
        result.failure = error.what();
    }
    SocketArchive(socket, SocketArchive::Direction::out)(result.fault, result.failure,
                                                         result.beats);
    _exit(0);  // the device's thread may never end
}

}  // namespace raymill
