// Finding each rank its devices.
#pragma once

#include "cluster/gpu_binding.h"
#include "pipeline/outcome.h"

namespace raymill {

// This rank's, with nothing taken yet. It starts no GPU. Throws if there is none to use.
RankBinding find_binding(const Communicator& communicator, const DeviceRequest& request);

// Every rank calls it, and gets the seats of the whole team. A process that is alone takes every
// GPU that the request lists.
std::vector<RankBinding> bind_ranks(Communicator& communicator, const DeviceRequest& request,
                                    const RankBinding& own);

// On standard error, once for each node at most.
void warn_of_bindings(const Communicator& communicator, const std::vector<RankBinding>& bindings);

// The `devices` command.
Outcome run_devices(const std::string& request, bool as_json, Communicator& communicator);

}  // namespace raymill
