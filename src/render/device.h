#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "base/clock.h"
#include "base/error.h"
#include "image/pass_image.h"
#include "scene/flat_scene.h"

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

// Renders frames. The current CUDA device belongs to a thread, so a Device must be made, used and
// destroyed on one thread; DeviceThread sees to that. A scene that is too large for it is an
// InputError, after which it can go on. Other failures are RunErrors.
class Device {
  public:
    Device() = default;
    Device(const Device&) = delete;
    Device& operator=(const Device&) = delete;
    virtual ~Device() = default;

    virtual DeviceIdentity identity() const = 0;

    // A mesh, texture or map is uploaded once, and stays for as long as the host keeps its own.
    virtual void load(std::shared_ptr<const FlatScene> scene) = 0;

    // Starts on a plane for each kind, of which there are up to kMostPassBuffers. It traces only
    // the rays that those need. Gives up, and returns false, soon after `stop` becomes true.
    virtual bool submit(const RenderParams& params, std::span<const PassFormat> kinds,
                        const std::atomic<bool>& stop) = 0;

    // Waits for the planes of the earliest shot that was begun.
    virtual std::vector<PassImage> wait() = 0;

    // Forgets the shots that were begun and not collected.
    virtual void discard() = 0;

    // How many such shots should be begun before the first is collected, to keep it busy.
    virtual std::size_t max_in_flight(const RenderParams& /*params*/,
                                      std::span<const PassFormat> /*kinds*/) const {
        return 1;
    }

    std::optional<std::vector<PassImage>> render(const RenderParams& params,
                                                 std::span<const PassFormat> kinds,
                                                 const std::atomic<bool>& stop) {
        return submit(params, kinds, stop) ? std::optional(wait()) : std::nullopt;
    }

    // So far. Call it when no shot is under way.
    virtual std::uint64_t rays_traced() = 0;

    // Of meshes, textures and maps, so far.
    virtual std::uint64_t uploads() const { return 0; }

    // The one part that another thread may look at. A device that cannot hang leaves it alone.
    Heartbeat heartbeat;
};

// Renders on all allowed cores.
std::unique_ptr<Device> open_cpu_device();

struct CudaOptions {
    int ordinal = 0;

    // The most paths in flight, in all waves together, at 176 bytes each. It changes the speed, and
    // never an image.
    uint32_t wave_paths = 1u << 24;

    // Of scenes, waves and images together; 0 for no cap.
    std::uint64_t memory_bytes = 0;
};

std::unique_ptr<Device> open_cuda_device(const CudaOptions& options);

struct CudaCard {
    std::string uuid;  // 32 hexadecimal digits
    std::string model;
};

// The GPUs that this process sees, without starting any. If there is none to use, throws a RunError
// that says why.
std::vector<CudaCard> list_cuda_cards();

}  // namespace raymill
