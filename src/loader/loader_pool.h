#pragma once

#include <deque>
#include <future>
#include <shared_mutex>

#include "base/queue.h"
#include "loader/loader_process.h"

namespace raymill {

// A few loader processes, so that the next assets can load side by side.
class LoaderPool {
  public:
    struct EarlyLoad {
        LoadRequest request;
        std::future<LoadedFile> file;
    };

    LoaderPool(std::size_t size, LoadLimits limits, const std::function<bool()>& is_stopping);

    // Waits for a free process, and starts the load in it.
    EarlyLoad start(const LoadRequest& request);

    // One thread at a time may call these two. `load` takes a file from among the early ones if it
    // can, and is otherwise that of a LoaderProcess.
    void offer(std::vector<EarlyLoad> early) { early_ = std::move(early); }
    LoadedFile load(const LoadRequest& request);

    auto as_loader() {
        return [this](const LoadRequest& request) { return load(request); };
    }

  private:
    class Loan;

    LoadedFile load_in(LoaderProcess& process, const LoadRequest& request);

    std::deque<LoaderProcess> processes_;
    Queue<LoaderProcess*> free_;
    std::shared_mutex memory_;
    std::vector<EarlyLoad> early_;
};

}  // namespace raymill
