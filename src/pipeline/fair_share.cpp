#include "pipeline/fair_share.h"

#include <algorithm>

namespace raymill {
namespace {

// A loader needs about this much for an asset with several 4096 x 4096 textures.
constexpr std::uint64_t kBytesPerLoader = 512 << 20;

}  // namespace

CacheLimits fair_cache_limits(const NodeResources& node, const std::vector<RankBinding>& bindings,
                              const RankBinding& own, unsigned tasks_on_node) {
    unsigned on_node = 0;
    unsigned on_gpu = 0;
    for (const RankBinding& other : bindings) {
        if (other.host != own.host) continue;
        ++on_node;
        if (!own.taken.empty() &&
            std::ranges::count(other.taken, own.taken[0].uuid, &Gpu::uuid) > 0)
            ++on_gpu;
    }
    on_node = std::max({on_node, tasks_on_node, 1u});
    const std::uint64_t host_share = node.host_memory / on_node;

    CacheLimits limits{host_share / 4};
    if (node.gpu_memory) {
        const unsigned sharers = node.gpu_memory_is_own ? 1 : std::max(on_gpu, 1u);
        limits.bytes = std::min(limits.bytes, *node.gpu_memory / sharers / 2);
    }
    // Ranks that are not bound to cores all see every core of the machine.
    const std::uint64_t loaders = std::min<std::uint64_t>(
        {own.cores, (node.cores + on_node - 1) / on_node, host_share / kBytesPerLoader});
    limits.loaders = std::max(static_cast<unsigned>(loaders), 1u);
    return limits;
}

}  // namespace raymill
