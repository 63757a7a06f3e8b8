// The limits that Slurm and containers set through control groups, in either version of those. In
// each function, `root` stands for "/", so that a test can supply the files.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

namespace raymill {

// Returns nullopt unless the limit is below the machine's memory.
std::optional<std::uint64_t> cgroup_memory_limit(const std::filesystem::path& root = "/");

// Returns the bytes that this process's job may use: the cgroup's limit, or the machine's memory.
std::uint64_t memory_limit(const std::filesystem::path& root = "/");

// Returns the quota of CPU time in cores, rounded up, or nullopt if there is none.
std::optional<unsigned> cgroup_core_limit(const std::filesystem::path& root = "/");

}  // namespace raymill
