#include "pipeline/fault_isolation.h"

#include <unistd.h>

#include "base/socket_archive.h"
#include "dataset/kept_lists.h"
#include "frames/frame_loader.h"
#include "frames/output_plan.h"
#include "pipeline/stop_signals.h"
#include "render/renderer_thread.h"

namespace raymill {
namespace {

struct IsolatedRun {
    RenderOptions options;
    int ordinal = 0;
    std::uint64_t id = 0;
    // If this is not 0, the run is a control: it renders a plain sphere for this many heartbeats.
    std::uint64_t control_beats = 0;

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
    std::string failure;  // why the test itself could not run
    std::uint64_t beats = 0;
};

std::string fault_on(RendererThread& thread, const IsolatedRun& run, const Job& job,
                     const Renderer::SharedSnapshot& scene, const FrameTask& task,
                     Heartbeat* heartbeat) {
    std::future<void> done = thread.submit([&job, &run, scene, task](Renderer& renderer) {
        const OutputPlan outputs(job);
        do {
            outputs.submit(renderer, scene, task.frame, task.motion, false);
            outputs.wait(renderer);
        } while (renderer.heartbeat.beats() < run.control_beats);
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
    } catch (const InputError&) {  // the frame will fail in the ordinary way
    }
    return "";
}

Renderer::SharedSnapshot plain_sphere(AssetCache& cache) {
    Scene scene;
    const Handle<SceneMesh> mesh =
        scene.add(SceneMesh{cache.shape(Shape::sphere, {}), Shape::sphere});
    scene.add(SceneObject{.id = 1, .mesh = mesh});
    scene.set_environment({.color = {1, 1, 1}});
    return scene.commit();
}

IsolationResult try_frame(const IsolatedRun& run, RendererThread& thread) {
    const JobRequest& request = run.options.job;
    // The job is static, since a device that hangs still refers to it.
    static const Job job =
        load_job(request.file, request.overrides, read_kept_lists(run.options.output));
    AssetCache cache = open_cache(request);
    FrameTask task = FrameLoader(job, cache, FrameLoader::Purpose::render).load(run.id);
    if (!task.error.empty()) return {};
    const auto scene = run.control_beats > 0 ? plain_sphere(cache) : task.scene.snapshot;
    if (run.control_beats > 0) task.motion = nullptr;
    Heartbeat* heartbeat = nullptr;
    thread.submit([&](Renderer& renderer) { heartbeat = &renderer.heartbeat; }).get();
    return {fault_on(thread, run, job, scene, task, heartbeat), "", heartbeat->beats()};
}

IsolationResult in_new_process(IsolatedRun run) {
    const ChildProcess child(kOwnProgram, {kIsolationCommand});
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
    // The control run is four times as long, so that a GPU with an intermittent fault fails it too.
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
    RendererThread thread([&] {
        return open_cuda_renderer({.ordinal = run.ordinal, .memory_bytes = run.options.gpu_bytes});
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
