#pragma once

#include <memory>
#include <span>

#include "kernels/film/float_rows.h"
#include "kernels/film/object_boxes.h"
#include "loader/environment_map.h"
#include "model/float_array.h"

namespace raymill {

constexpr int kHost = -1;  // in place of a GPU's ordinal

// Memory of the caller's.
struct ArrayAddress {
    const void* data = nullptr;
    int ordinal = kHost;
};

// Memory on a Renderer's device. It must not outlive the Renderer.
struct DeviceMemory {
    void* data = nullptr;
    std::shared_ptr<const void> owner;  // null if the memory is the caller's
};

// Works on arrays where a Renderer's kernels can read them. On a GPU, only summaries of an array
// reach the host. A function that returns a result waits for the device.
class DeviceArrays {
  public:
    DeviceArrays() = default;
    DeviceArrays(const DeviceArrays&) = delete;
    DeviceArrays& operator=(const DeviceArrays&) = delete;
    virtual ~DeviceArrays() = default;

    // The memory may be used again as soon as its owner is gone.
    virtual DeviceMemory allocate(std::size_t bytes) = 0;

    virtual void clear(void* memory, std::size_t bytes) = 0;

    // Returns the array itself if it is on this device, and otherwise a copy.
    virtual DeviceMemory bring(ArrayAddress array, std::size_t bytes) = 0;

    virtual void download(void* host, ArrayAddress array, std::size_t bytes) = 0;

    // Each side is on the host or on this device. This waits for the copy.
    virtual void copy(void* to, const void* from, std::size_t bytes) = 0;

    virtual RowSummary convert(const FloatRows& rows) = 0;

    // The image's values must be finite, and not negative.
    virtual EnvironmentMap make_map(const FloatArray& image) = 0;

    // Returns a box for each object of each image. The images must be complete.
    virtual std::vector<ObjectBox> find_boxes(const InstanceImages& images) = 0;
};

}  // namespace raymill
