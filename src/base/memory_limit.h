#pragma once

#include <cstdint>
#include <filesystem>

namespace raymill {

// Returns the bytes that this process's job may use: the machine's memory, or less if a cgroup sets
// a limit, as Slurm and containers do. `root` stands for "/", so that a test can supply the files.
std::uint64_t memory_limit(const std::filesystem::path& root = "/");

}  // namespace raymill
