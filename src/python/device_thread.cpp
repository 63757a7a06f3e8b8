#include "python/device_thread.h"

#include <unistd.h>

#include "base/error.h"

namespace raymill {

DeviceThread::DeviceThread(int ordinal) : ordinal_(ordinal), process_(getpid()) {
    worker_->thread = std::jthread([&tasks = worker_->tasks] {
        while (auto task = tasks.pop()) (*task)();
    });
}

DeviceThread::~DeviceThread() {
    if (is_forked()) {
        std::ignore =
            worker_.release();  // Joining the thread, or taking its lock, would never end.
    } else {
        worker_->tasks.close();
    }
}

bool DeviceThread::is_forked() const { return getpid() != process_; }

void DeviceThread::require_own_process() const {
    if (!is_forked()) return;
    throw RunError(
        "this renderer belongs to another process, and cannot be used after a fork. Make one in "
        "the "
        "process that uses it: give a DataLoader num_workers=0, or use the \"spawn\" start method");
}

std::future<void> DeviceThread::submit(std::function<void()> task) {
    require_own_process();
    std::packaged_task<void()> packaged(std::move(task));
    std::future<void> result = packaged.get_future();
    worker_->tasks.push(std::move(packaged));
    return result;
}

}  // namespace raymill
