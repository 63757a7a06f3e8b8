#pragma once

#include <sys/types.h>

#include <functional>
#include <future>
#include <thread>

#include "base/queue.h"

namespace raymill {

// The one thread that makes the CUDA calls for a renderer and its arrays. CUDA's current device
// belongs to a thread, so the callers' own never changes.
class DeviceThread {
  public:
    explicit DeviceThread(int ordinal);
    DeviceThread(const DeviceThread&) = delete;
    DeviceThread& operator=(const DeviceThread&) = delete;

    // Waits for the tasks that were submitted.
    ~DeviceThread();

    int ordinal() const { return ordinal_; }

    // A forked process has a copy of this object, but neither its thread nor its GPU.
    bool is_forked() const;
    void require_own_process() const;

    // Tasks run in order. Throws a RunError in a forked process.
    std::future<void> submit(std::function<void()> task);

  private:
    struct Worker {
        Queue<std::packaged_task<void()>> tasks;
        std::jthread thread;
    };

    int ordinal_;
    pid_t process_;
    std::unique_ptr<Worker> worker_ = std::make_unique<Worker>();
};

}  // namespace raymill
