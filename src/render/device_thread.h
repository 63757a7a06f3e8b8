#pragma once

#include <functional>
#include <future>
#include <thread>

#include "base/queue.h"
#include "render/device.h"

namespace raymill {

// A device and the one thread that ever touches it.
class DeviceThread {
  public:
    // Returns at once; the device opens in the background.
    explicit DeviceThread(std::function<std::unique_ptr<Device>()> open);
    DeviceThread(const DeviceThread&) = delete;
    DeviceThread& operator=(const DeviceThread&) = delete;

    // Waits for the tasks that were submitted.
    ~DeviceThread() { tasks_.close(); }

    // Tasks run in order. The future throws what the task threw, or what opening the device did.
    std::future<void> submit(std::function<void(Device&)> task);

  private:
    Queue<std::packaged_task<void()>> tasks_;
    Device* device_ = nullptr;
    std::exception_ptr open_failure_;
    std::jthread thread_;
};

}  // namespace raymill
