#include "base/memory_limit.h"

#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "base/text.h"

namespace raymill {

std::uint64_t memory_limit(const std::filesystem::path& root) {
    auto least = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
    std::ifstream groups(root / "proc/self/cgroup");
    for (std::string line; std::getline(groups, line);) {
        // A line is "0::/path" in version 2 of cgroups, and "7:memory:/path" in version 1.
        const std::vector<std::string_view> fields = split(line, ':');
        if (fields.size() < 3 || !(fields[1].empty() || fields[1] == "memory")) continue;
        const char* name = fields[1].empty() ? "memory.max" : "memory.limit_in_bytes";
        // Every group above the process's own limits it too.
        std::filesystem::path folder = root / "sys/fs/cgroup" / fields[1];
        for (const std::filesystem::path& step : std::filesystem::path(fields[2])) {
            folder /= step.relative_path();
            std::uint64_t bytes = 0;
            if (std::ifstream(folder / name) >> bytes) least = std::min(least, bytes);
        }
    }
    return least;
}

}  // namespace raymill
