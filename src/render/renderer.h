#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "base/clock.h"
#include "base/error.h"
#include "image/pass_image.h"
#include "render/device_arrays.h"
#include "render/geometry_gradients.h"
#include "render/render_request.h"
#include "scene/snapshot.h"

namespace raymill {

struct DeviceIdentity {
    std::string id;     // "GPU-1247a6eb", from the UUID, or "cpu"
    std::string model;  // "NVIDIA H200" or "CPU"
};

// A kernel did something illegal. The scene or the GPU may be the cause, and only a new process can
// use the GPU again.
struct DeviceFault : RunError {
    using RunError::RunError;
};

// Renders snapshots of scenes on one device. It needs no job, and each render may be of another
// snapshot. A mesh, texture or map is uploaded once, and stays for as long as the host keeps its
// own.
//
// The current CUDA device belongs to a thread, so a Renderer must be made, used and destroyed on
// one thread; RendererThread sees to that. A scene that is too large for the device is an
// InputError, after which the Renderer can go on. Other failures are RunErrors.
class Renderer {
  public:
    using SharedSnapshot = std::shared_ptr<const SceneSnapshot>;

    Renderer() = default;
    Renderer(const Renderer&) = delete;
    Renderer& operator=(const Renderer&) = delete;
    virtual ~Renderer() = default;

    virtual DeviceIdentity identity() const = 0;

    // Returns the bytes of device memory that were free when the renderer opened. The CPU returns
    // nothing.
    virtual std::optional<std::uint64_t> device_memory() const { return std::nullopt; }

    // Rendering uploads what it needs. This does so early, to learn whether a scene fits.
    virtual void upload(const SharedSnapshot& /*scene*/) {}

    // Rendering keeps only the last snapshot's tables on the device. These stay there too, for as
    // long as the snapshot lives and there is room.
    virtual void keep(const SharedSnapshot& /*scene*/) {}

    // These two order a client's calls in its own cudaStream_t, and the CPU ignores them. The work
    // of render_into, differentiate and arrays() starts after the work that is in the stream at
    // start_after, and the stream's work after finish_before waits for it.
    virtual void start_after(void* /*stream*/) {}
    virtual void finish_before(void* /*stream*/) {}

    // Waits for all the work that was started.
    virtual void finish() {}

    // Starts to render into the caller's memory on this device. There is a buffer for each pass,
    // with images that are laid out like a PassImage's bytes. Returns false soon after `stop`
    // becomes true, and the buffers are then incomplete.
    virtual bool render_into(const SharedSnapshot& scene, const BatchRequest& batch,
                             std::span<const PassFormat> passes, std::span<void* const> buffers,
                             const std::atomic<bool>& stop) = 0;

    // Starts to add the gradients of a batch's images to the caller's floats. It stops likewise.
    virtual bool differentiate(const SharedSnapshot& scene, const BatchRequest& batch,
                               const GradientRequest& request, const std::atomic<bool>& stop) = 0;

    // Waits for the gradients of shapes, poses and cameras. Returns nothing after a stop.
    virtual std::optional<GeometryGradients> differentiate_geometry(
        const SharedSnapshot& scene, const BatchRequest& batch, const GeometryRequest& request,
        const std::atomic<bool>& stop) = 0;

    virtual DeviceArrays& arrays() = 0;

    // Starts the device's own denoiser, and returns nothing if that worked. Only then may a pass be
    // `denoised`. Otherwise the client denoises on the CPU, and this returns the reason.
    virtual std::optional<std::string> why_no_denoiser() { return "there is no GPU"; }

    // Starts a render followed by a readback to the host. Returns false soon after `stop` becomes
    // true, and there is then nothing to wait for.
    virtual bool submit(const SharedSnapshot& scene, const RenderRequest& request,
                        const std::atomic<bool>& stop) = 0;

    // Waits for the images of the earliest submission that has not been collected.
    virtual RenderResult wait() = 0;

    // Forgets the submissions that have not been collected.
    virtual void discard() = 0;

    // Returns how many such requests to submit before waiting for the first, to keep the device
    // busy. Small frames are rendered together, so the number changes with what is in flight.
    virtual std::size_t max_in_flight(const RenderRequest& /*request*/) const { return 1; }

    // Submits and waits. Nothing else may be in flight.
    std::vector<PassImage> render(const SharedSnapshot& scene, const RenderRequest& request) {
        submit(scene, request, false);
        return wait().images;
    }

    // Returns the number of rays since the device opened. Call this when no render is in flight.
    virtual std::uint64_t rays_traced() = 0;

    // Returns the number of mesh, texture and environment uploads since the device opened.
    virtual std::uint64_t uploads() const { return 0; }

    // Returns the bytes of device memory that the renderer holds now.
    virtual std::uint64_t bytes_in_use() const { return 0; }

    // This is the one member that another thread may use. A device that cannot hang never beats it.
    Heartbeat heartbeat;
};

// Renders on all allowed cores.
std::unique_ptr<Renderer> open_cpu_renderer();

struct CudaOptions {
    int ordinal = 0;

    // The most paths in flight, in all waves together, at 192 bytes each. This changes the speed,
    // and never an image.
    uint32_t wave_paths = 1u << 25;

    // The most GPU memory for scenes, waves and images together, or 0 for no cap.
    std::uint64_t memory_bytes = 0;
};

std::unique_ptr<Renderer> open_cuda_renderer(const CudaOptions& options);

struct CudaCard {
    std::string uuid;  // 32 hexadecimal digits
    std::string model;
};

// Lists the GPUs that this process sees, without starting any. If there is none to use, throws a
// RunError that says why.
std::vector<CudaCard> list_cuda_cards();

}  // namespace raymill
