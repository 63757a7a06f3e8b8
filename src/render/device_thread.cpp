#include "render/device_thread.h"

namespace raymill {

DeviceThread::DeviceThread(std::function<std::unique_ptr<Device>()> open)
    : thread_([this, open = std::move(open)] {
          std::unique_ptr<Device> device;
          try {
              device = open();
              device_ = device.get();
          } catch (...) {
              open_failure_ = std::current_exception();
          }
          while (auto task = tasks_.pop()) (*task)();
      }) {}

std::future<void> DeviceThread::submit(std::function<void(Device&)> task) {
    std::packaged_task<void()> packaged([this, task = std::move(task)] {
        if (open_failure_) std::rethrow_exception(open_failure_);
        task(*device_);
    });
    std::future<void> result = packaged.get_future();
    tasks_.push(std::move(packaged));
    return result;
}

}  // namespace raymill
