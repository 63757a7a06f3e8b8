// Reads what Linux tells of other processes.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace raymill {

struct ProcessInfo {
    int id = 0;
    int parent = 0;
    int group = 0;
    bool has_terminal = false;
    std::string name;
    std::string command;  // The arguments are separated by zero bytes.
};

// Returns nullopt if there is no such process, or if it is hidden from this one.
std::optional<ProcessInfo> read_process(int id);

// Returns this process's parent, the parent's parent and so on, as far as they are visible.
std::vector<ProcessInfo> read_ancestors();

// Starts a detached process that kills the process `id` if that is still running after
// `seconds`.
void kill_later(int id, int seconds);

std::string host_name();

}  // namespace raymill
