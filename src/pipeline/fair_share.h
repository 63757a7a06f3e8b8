#pragma once

#include <optional>

#include "cluster/gpu_binding.h"
#include "loader/asset_cache.h"

namespace raymill {

// The resources that a rank shares with the other ranks on its node.
struct NodeResources {
    std::uint64_t host_memory = 0;
    unsigned cores = 1;  // of the whole machine
    // The least free memory of any of the rank's GPUs.
    std::optional<std::uint64_t> gpu_memory;
    bool gpu_memory_is_own = false;  // --gpu-memory has already divided it
};

// A rank's cache gets a quarter of its part of the host's memory, and at most half of its part of
// the GPU's. It gets a loader for each of its cores, as far as the memory allows.
// `tasks_on_node` counts the tasks of a launcher without MPI, which `bindings` does not list.
CacheLimits fair_cache_limits(const NodeResources& node, const std::vector<RankBinding>& bindings,
                              const RankBinding& own, unsigned tasks_on_node = 1);

}  // namespace raymill
