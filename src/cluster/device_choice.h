// Which of the devices that a process is shown are its own.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace raymill {

struct DeviceRequest {
    enum class Kind { automatic, cpu, cuda };
    Kind kind = Kind::automatic;
    std::vector<int> ordinals;  // empty for any GPU

    // From "auto", "cpu", "cuda" or "cuda:1,3". Throws an InputError.
    static DeviceRequest parse(std::string_view text);
};

struct Machine {
    bool has_nvidia_driver = false;
    bool in_slurm_job = false;
    std::function<int()> count_gpus;  // throws a RunError with the cause if there is none to use
};

bool has_nvidia_driver();
bool in_slurm_job();

// The ordinals of this process's GPUs, or none for the CPU. A process alone takes every GPU that
// the request lists, and a rank among others takes one.
//
// "auto" falls back to the CPU only on a machine that plainly has no GPU. Anywhere else that would
// spend an allocation at a hundredth of its speed, so it throws a RunError with the cause.
std::vector<int> choose_gpus(const DeviceRequest& request, const Machine& machine, int local_rank,
                             bool alone);

}  // namespace raymill
