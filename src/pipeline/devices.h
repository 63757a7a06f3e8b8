// Binds each rank to its devices.
#pragma once

#include "cluster/gpu_binding.h"
#include "pipeline/outcome.h"

namespace raymill {

// Returns this rank's binding, with the GPUs on offer and none taken yet. It starts no GPU. Throws
// if the request cannot be met.
RankBinding find_binding(const Communicator& communicator, const DeviceRequest& request);

// Every rank must call this, and gets the bindings of all ranks. A process that runs alone takes
// every GPU that the request lists.
std::vector<RankBinding> bind_ranks(Communicator& communicator, const DeviceRequest& request,
                                    const RankBinding& own);

// Warns of shared or idle GPUs on standard error, at most once for each node.
void warn_of_bindings(const Communicator& communicator, const std::vector<RankBinding>& bindings);

// Runs the `devices` command.
Outcome run_devices(const std::string& request, bool as_json, Communicator& communicator);

}  // namespace raymill
