#include "base/cgroup.h"

#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "base/text.h"

namespace raymill {
namespace {

// Returns the folders of the process's group and of every group above it, since all of them limit
// the process.
std::vector<std::filesystem::path> cgroup_folders(const std::filesystem::path& root,
                                                  std::string_view controller) {
    std::vector<std::filesystem::path> folders;
    std::ifstream groups(root / "proc/self/cgroup");
    for (std::string line; std::getline(groups, line);) {
        // A line is "0::/path" in version 2 of cgroups, and "7:cpu,cpuacct:/path" in version 1.
        const std::vector<std::string_view> fields = split(line, ':');
        if (fields.size() < 3) continue;
        if (!fields[1].empty() && std::ranges::count(split(fields[1], ','), controller) == 0)
            continue;
        std::filesystem::path folder =
            root / "sys/fs/cgroup" / (fields[1].empty() ? "" : controller);
        for (const std::filesystem::path& step : std::filesystem::path(fields[2]))
            folders.push_back(folder /= step.relative_path());
    }
    return folders;
}

std::uint64_t physical_memory() {
    return static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
}

}  // namespace

std::optional<std::uint64_t> cgroup_memory_limit(const std::filesystem::path& root) {
    std::optional<std::uint64_t> least;
    for (const std::filesystem::path& folder : cgroup_folders(root, "memory")) {
        for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
            std::uint64_t bytes = 0;
            if (std::ifstream(folder / name) >> bytes && bytes < least.value_or(physical_memory()))
                least = bytes;
        }
    }
    return least;
}

std::uint64_t memory_limit(const std::filesystem::path& root) {
    return cgroup_memory_limit(root).value_or(physical_memory());
}

std::optional<unsigned> cgroup_core_limit(const std::filesystem::path& root) {
    std::optional<unsigned> least;
    for (const std::filesystem::path& folder : cgroup_folders(root, "cpu")) {
        std::int64_t quota = 0;
        std::int64_t period = 0;
        std::ifstream(folder / "cpu.max") >> quota >> period;
        std::ifstream(folder / "cpu.cfs_quota_us") >> quota;
        std::ifstream(folder / "cpu.cfs_period_us") >> period;
        if (quota <= 0 || period <= 0) continue;
        const auto cores = static_cast<unsigned>((quota + period - 1) / period);
        least = std::min(least.value_or(cores), cores);
    }
    return least;
}

}  // namespace raymill
