// Decides which GPUs a process may use, and binds each rank to one of them.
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

    // Parses "auto", "cpu", "cuda" or "cuda:1,3". Throws an InputError.
    static DeviceRequest parse(std::string_view text);
};

struct Gpu {
    int ordinal = 0;
    std::string uuid;  // Only the UUID shows whether two processes see the same GPU.
    std::string model;

    std::string id() const { return "GPU-" + uuid.substr(0, 8); }
};

struct Machine {
    bool has_nvidia_driver = false;
    bool in_slurm_job = false;
    // Throws a RunError with the cause if there is no GPU.
    std::function<std::vector<Gpu>()> list_gpus;
};

bool has_nvidia_driver();

// Returns the GPUs that this process may use, or an empty list if it renders on the CPU.
//
// "auto" falls back to the CPU only on a machine that plainly has no GPU. Anywhere else, the
// fallback would run a whole allocation at a hundredth of its speed, so this function throws a
// RunError with the cause.
std::vector<Gpu> offered_gpus(const DeviceRequest& request, const Machine& machine);

struct RankBinding {
    int rank = 0;
    int local_rank = 0;
    std::string host;
    unsigned cores = 0;
    std::vector<Gpu> offered;
    std::vector<Gpu> taken;  // empty if the rank renders on the CPU

    std::string to_text() const;
    static RankBinding parse(const std::string& text);
};

// Binds each rank to the GPU at its local rank, modulo the number of GPUs offered to it. This works
// both for ranks that see all of a node's GPUs and for ranks that see only their own. If another
// rank already has that GPU, the rank takes the least used one.
void bind_gpus(std::vector<RankBinding>& bindings);

// Warns of shared GPUs, idle GPUs and ranks with one core. Each warning names the launcher option
// that fixes the problem. Under srun without MPI, `bindings` holds only the caller's binding.
std::vector<std::string> binding_warnings(const std::vector<RankBinding>& bindings,
                                          const Launcher& launcher);

}  // namespace raymill
