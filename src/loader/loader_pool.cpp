#include "loader/loader_pool.h"

#include <atomic>
#include <shared_mutex>

#include "base/cgroup.h"

namespace raymill {
namespace {

class LoaderPool {
  public:
    LoaderPool(std::string program, LoadLimits limits)
        : program_(std::move(program)), limits_(limits) {
        if (limits_.bytes > 0) return;
        // Going over a cgroup's limit may end the whole Slurm step. So all loads together get half
        // of it, which leaves the other half for the copy that raymill receives, and for its cache.
        const std::optional<std::uint64_t> cgroup = cgroup_memory_limit();
        shares_memory_ = cgroup.has_value();
        limits_.bytes = cgroup ? *cgroup / 2 : memory_limit() / 4 * 3;
    }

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
        if (idle_.empty()) {
            ++processes_;
            return std::make_unique<LoaderProcess>(program_, limits_.seconds);
        }
        std::unique_ptr<LoaderProcess> process = std::move(idle_.back());
        idle_.pop_back();
        return process;
    }

    void put_back(std::unique_ptr<LoaderProcess> process) {
        const std::lock_guard lock(idle_mutex_);
        idle_.push_back(std::move(process));
    }

    // A file is blamed for a lack of memory only if no other file was loading.
    LoadedFile load_in(LoaderProcess& process, const LoadRequest& request,
                       const LoaderProcess::StopCheck& is_stopping) {
        const unsigned sharers = shares_memory_ ? processes_ * limits_.ranks_on_node : 1;
        try {
            const std::shared_lock lock(memory_);
            return process.load(request, limits_.bytes / sharers, is_stopping);
        } catch (const OverMemoryLimit&) {
            if (sharers == 1) throw;
        } catch (const LoaderKilled&) {  // Another file may have taken the memory.
        }
        const std::unique_lock lock(memory_);
        return process.load(request, limits_.bytes, is_stopping);
    }

    std::string program_;
    LoadLimits limits_;
    bool shares_memory_ = false;
    std::atomic<unsigned> processes_ = 0;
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
