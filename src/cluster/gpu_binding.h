// Which GPUs a process may use, and which of them each rank takes.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "cluster/launcher.h"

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

struct RankBinding {
    int rank = 0;
    int local_rank = 0;
    std::string host;
    unsigned cores = 0;
    std::vector<Gpu> offered;
    std::vector<Gpu> taken;  // none for the CPU

    std::string to_text() const;
    static RankBinding parse(const std::string& text);
};

// Each takes the GPU of its local rank, modulo those offered, which serves both ranks that see all
// of a node's and ranks that see only their own. If another has it already, it takes the least
// used.
void bind_gpus(std::vector<RankBinding>& bindings);

// Each names the launcher's option that mends it. Under a plain srun, there is just the caller's
// seat.
std::vector<std::string> binding_warnings(const std::vector<RankBinding>& bindings,
                                          const Launcher& launcher);

}  // namespace raymill
