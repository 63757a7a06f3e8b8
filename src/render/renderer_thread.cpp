#include "render/renderer_thread.h"

namespace raymill {

RendererThread::RendererThread(std::function<std::unique_ptr<Renderer>()> open)
    : thread_([this, open = std::move(open)] {
          std::unique_ptr<Renderer> renderer;
          try {
              renderer = open();
              renderer_ = renderer.get();
          } catch (...) {
              open_failure_ = std::current_exception();
          }
          while (auto task = tasks_.pop()) (*task)();
      }) {}

std::future<void> RendererThread::submit(std::function<void(Renderer&)> task) {
    std::packaged_task<void()> packaged([this, task = std::move(task)] {
        if (open_failure_) std::rethrow_exception(open_failure_);
        task(*renderer_);
    });
    std::future<void> result = packaged.get_future();
    tasks_.push(std::move(packaged));
    return result;
}

}  // namespace raymill
