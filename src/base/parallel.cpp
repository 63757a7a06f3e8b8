#include "base/parallel.h"

#include <sched.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "base/cgroup.h"

namespace raymill {

unsigned allowed_cores() {
    std::array<cpu_set_t, 8> set{};  // One cpu_set_t holds only 1024 cores.
    if (sched_getaffinity(0, sizeof(set), set.data()) != 0) return 1;
    static const unsigned quota = cgroup_core_limit().value_or(CPU_SETSIZE * set.size());
    return std::clamp(static_cast<unsigned>(CPU_COUNT_S(sizeof(set), set.data())), 1U, quota);
}

void parallel_for(std::size_t count, const std::function<void(std::size_t)>& body) {
    std::atomic<std::size_t> next = 0;
    std::mutex mutex;
    std::exception_ptr failure;
    std::size_t failed_index = count;
    const auto work = [&] {
        for (std::size_t index = next++; index < count; index = next++) {
            try {
                body(index);
            } catch (...) {
                next = count;
                const std::lock_guard lock(mutex);
                if (index < failed_index) {
                    failed_index = index;
                    failure = std::current_exception();
                }
            }
        }
    };
    {
        std::vector<std::jthread> helpers;
        const std::size_t threads = std::min<std::size_t>(allowed_cores(), count);
        for (std::size_t i = 1; i < threads; ++i) helpers.emplace_back(work);
        work();
    }
    if (failure) std::rethrow_exception(failure);
}

}  // namespace raymill
