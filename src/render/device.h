#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>

#include "image/image.h"
#include "scene/flat_scene.h"

namespace raymill {

struct Picture {
    HalfImage linear;   // premultiplied
    ByteImage display;  // sRGB, straight alpha

    Picture(uint32_t width, uint32_t height) : linear(width, height), display(width, height) {}
};

struct DeviceIdentity {
    std::string id;     // "GPU-1247a6eb", from the UUID, or "cpu"
    std::string model;  // "NVIDIA H200" or "CPU"
};

// Renders frames. The current CUDA device belongs to a thread, so a Device must be made, used and
// destroyed on one thread; DeviceThread sees to that. Failures are RunErrors.
class Device {
  public:
    Device() = default;
    Device(const Device&) = delete;
    Device& operator=(const Device&) = delete;
    virtual ~Device() = default;

    virtual DeviceIdentity identity() const = 0;

    // Meshes and maps that the scene shares with the one before are not uploaded again.
    virtual void load(std::shared_ptr<const FlatScene> scene) = 0;

    // Gives up, and returns nothing, soon after `stop` becomes true.
    virtual std::optional<Picture> render(const Shot& shot, const std::atomic<bool>& stop) = 0;
};

// Renders on all allowed cores.
std::unique_ptr<Device> open_cpu_device();

struct CudaOptions {
    int ordinal = 0;

    // The most paths in flight, at 176 bytes each. It changes the speed, and never an image.
    uint32_t wave_paths = 1u << 24;
};

std::unique_ptr<Device> open_cuda_device(const CudaOptions& options);

// The number of GPUs that this process sees. If there is none to use, throws a RunError that says
// why.
int count_cuda_devices();

}  // namespace raymill
