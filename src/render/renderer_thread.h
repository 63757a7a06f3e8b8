#pragma once

#include <functional>
#include <future>
#include <thread>

#include "base/queue.h"
#include "render/renderer.h"

namespace raymill {

// A renderer and the one thread that ever touches it.
class RendererThread {
  public:
    // Returns at once; the renderer opens in the background.
    explicit RendererThread(std::function<std::unique_ptr<Renderer>()> open);
    RendererThread(const RendererThread&) = delete;
    RendererThread& operator=(const RendererThread&) = delete;

    // Waits for the tasks that were submitted.
    ~RendererThread() { tasks_.close(); }

    // Tasks run in order. The future throws what the task threw, or what opening the renderer
    // threw.
    std::future<void> submit(std::function<void(Renderer&)> task);

  private:
    Queue<std::packaged_task<void()>> tasks_;
    Renderer* renderer_ = nullptr;
    std::exception_ptr open_failure_;
    std::jthread thread_;
};

}  // namespace raymill
