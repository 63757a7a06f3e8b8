#include "loader/loader_pool.h"

#include <shared_mutex>

namespace raymill {
namespace {

class LoaderPool {
  public:
    LoaderPool(std::string program, LoadLimits limits)
        : program_(std::move(program)), limits_(limits) {}

    // Any exception but an InputError ends the process, which may be in the middle of a reply.
    LoadedFile load(const LoadRequest& request, const LoaderProcess::StopCheck& is_stopping) {
        std::unique_ptr<LoaderProcess> process = take();
        try {
            LoadedFile file = load_in(*process, request, is_stopping);
            put_back(std::move(process));
            return file;
        } catch (const InputError&) {
            put_back(std::move(process));
            throw;
        }
    }

  private:
    std::unique_ptr<LoaderProcess> take() {
        const std::lock_guard lock(idle_mutex_);
        if (idle_.empty()) return std::make_unique<LoaderProcess>(program_, limits_);
        std::unique_ptr<LoaderProcess> process = std::move(idle_.back());
        idle_.pop_back();
        return process;
    }

    void put_back(std::unique_ptr<LoaderProcess> process) {
        const std::lock_guard lock(idle_mutex_);
        idle_.push_back(std::move(process));
    }

    // A file is blamed for a kill only if no other file was loading.
    LoadedFile load_in(LoaderProcess& process, const LoadRequest& request,
                       const LoaderProcess::StopCheck& is_stopping) {
        try {
            const std::shared_lock lock(memory_);
            return process.load(request, is_stopping);
        } catch (const LoaderKilled&) {
            const std::unique_lock lock(memory_);
            return process.load(request, is_stopping);
        }
    }

    std::string program_;
    LoadLimits limits_;
    std::mutex idle_mutex_;
    std::vector<std::unique_ptr<LoaderProcess>> idle_;
    std::shared_mutex memory_;
};

}  // namespace

AssetCache::Loader pooled_loader(std::string program, LoadLimits limits,
                                 LoaderProcess::StopCheck is_stopping) {
    return [pool = std::make_shared<LoaderPool>(std::move(program), limits),
            is_stopping = std::move(is_stopping)](const LoadRequest& request,
                                                  const std::stop_token& stop) {
        return pool->load(request, [&] { return stop.stop_requested() || is_stopping(); });
    };
}

}  // namespace raymill
