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

struct Gpu {
    int ordinal = 0;
    std::string uuid;  // the only proof that two processes see the same one
    std::string model;

    std::string id() const { return "GPU-" + uuid.substr(0, 8); }
};

struct Machine {
    bool has_nvidia_driver = false;
    bool in_slurm_job = false;
    std::function<std::vector<Gpu>()>
        list_gpus;  // throws a RunError with the cause if there is none
};

bool has_nvidia_driver();

// Those that this process may use, or none for the CPU.
//
// "auto" falls back to the CPU only on a machine that plainly has no GPU. Anywhere else that would
// spend an allocation at a hundredth of its speed, so it throws a RunError with the cause.
std::vector<Gpu> offered_gpus(const DeviceRequest& request, const Machine& machine);

}  // namespace raymill
