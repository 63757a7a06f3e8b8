#include "cluster/gpu_binding.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"

namespace raymill {

DeviceRequest DeviceRequest::parse(std::string_view text) {
    if (text == "auto") return {Kind::automatic, {}};
    if (text == "cpu") return {Kind::cpu, {}};
    if (text == "cuda") return {Kind::cuda, {}};
    const auto refusal = [text] {
        return InputError(excerpt(text) +
                          " is not auto, cpu, cuda, or GPUs such as cuda:2 or cuda:1,3");
    };
    if (!text.starts_with("cuda:")) throw refusal();
    DeviceRequest request{Kind::cuda, {}};
    for (const std::string_view part : split(text.substr(5), ',')) {
        const auto ordinal = parse_number<int>(part);
        if (!ordinal || *ordinal < 0) throw refusal();
        if (std::count(request.ordinals.begin(), request.ordinals.end(), *ordinal) > 0) {
            throw InputError(fmt::format("GPU {} is listed twice", *ordinal));
        }
        request.ordinals.push_back(*ordinal);
    }
    return request;
}

bool has_nvidia_driver() {
    // A container may show the kernel's side of the driver without its library, or the reverse.
    return access("/proc/driver/nvidia", F_OK) == 0 || access("/dev/nvidiactl", F_OK) == 0 ||
           dlopen("libcuda.so.1", RTLD_LAZY) != nullptr;
}

std::vector<Gpu> offered_gpus(const DeviceRequest& request, const Machine& machine) {
    using Kind = DeviceRequest::Kind;
    if (request.kind == Kind::cpu) return {};
    if (request.kind == Kind::automatic && !machine.has_nvidia_driver && !machine.in_slurm_job)
        return {};

    std::vector<Gpu> visible;
    try {
        visible = machine.list_gpus();
    } catch (const RunError& error) {
        throw RunError(fmt::format(
            "no usable GPU: {}. {}To render on the CPU, pass --device cpu", error.what(),
            machine.in_slurm_job ? "Did the Slurm job ask for one, as with --gpus-per-task=1? "
                                 : ""));
    }
    if (request.ordinals.empty()) return visible;
    std::vector<Gpu> listed;
    for (const int ordinal : request.ordinals) {
        if (ordinal >= std::ssize(visible)) {
            throw RunError(fmt::format("there is no GPU {}: this process sees {}, numbered from 0",
                                       ordinal, count_of(visible.size(), "GPU")));
        }
        listed.push_back(visible[static_cast<std::size_t>(ordinal)]);
    }
    return listed;
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Gpu, ordinal, uuid, model)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RankBinding, rank, local_rank, host, cores, offered, taken)

namespace {

struct NodeUse {
    std::size_t ranks = 0;
    std::set<std::string> offered, taken;
    std::size_t gpus = 0, gpus_taken = 0;
};

std::map<std::string, NodeUse> use_of_nodes(const std::vector<RankBinding>& bindings,
                                            const Launcher& launcher) {
    std::map<std::string, NodeUse> nodes;
    for (const RankBinding& binding : bindings) {
        if (binding.taken.empty()) continue;
        NodeUse& node = nodes[binding.host];
        ++node.ranks;
        for (const Gpu& gpu : binding.offered) node.offered.insert(gpu.uuid);
        for (const Gpu& gpu : binding.taken) node.taken.insert(gpu.uuid);
        node.gpus = node.offered.size();
        node.gpus_taken = node.taken.size();
        if (launcher.tasks == 1 && launcher.local_tasks == 1) continue;
        // Tasks that each see one GPU may or may not share it. Assume that they do not, unless
        // Slurm gives the node's GPU count.
        node.ranks = static_cast<std::size_t>(launcher.local_tasks);
        if (node.gpus == 1)
            node.gpus = static_cast<std::size_t>(
                std::max(launcher.local_gpus.value_or(launcher.local_tasks), 1));
        node.gpus_taken = std::min(node.gpus, node.ranks);
    }
    return nodes;
}

std::string way_to_one_rank_each(const Launcher& launcher, std::size_t gpus) {
    if (launcher.kind == Launcher::Kind::mpirun)
        return fmt::format("mpirun --map-by ppr:{}:node", gpus);
    if (launcher.kind == Launcher::Kind::hydra) return fmt::format("mpiexec -ppn {}", gpus);
    if (launcher.in_slurm_job)
        return fmt::format("srun --ntasks-per-node={} --gpus-per-task=1", gpus);
    return fmt::format("mpirun -n {} --bind-to none", gpus);
}

// CUDA shows a process one MIG slice, the first of those that it may use. Tasks that cannot compare
// UUIDs thus each see one GPU, and may all have the same.
bool may_share_slice(const RankBinding& binding, const Launcher& launcher) {
    return launcher.local_tasks > 1 && !launcher.has_one_gpu_assigned &&
           binding.offered.size() == 1 && binding.offered[0].model.find("MIG") != std::string::npos;
}

}  // namespace

std::string RankBinding::to_text() const {
    return Json(*this).dump(-1, ' ', false, Json::error_handler_t::replace);
}
RankBinding RankBinding::parse(const std::string& text) {
    return Json::parse(text).get<RankBinding>();
}

void bind_gpus(std::vector<RankBinding>& bindings) {
    std::vector<RankBinding*> order;
    for (RankBinding& binding : bindings) {
        if (!binding.offered.empty()) order.push_back(&binding);
    }
    std::stable_sort(order.begin(), order.end(), [](const RankBinding* a, const RankBinding* b) {
        return a->offered.size() < b->offered.size();
    });
    std::map<std::string, int> users;
    for (RankBinding* binding : order) {
        std::vector<Gpu> choices = binding->offered;
        std::rotate(choices.begin(), choices.begin() + binding->local_rank % std::ssize(choices),
                    choices.end());
        binding->taken = {*std::min_element(
            choices.begin(), choices.end(),
            [&](const Gpu& a, const Gpu& b) { return users[a.uuid] < users[b.uuid]; })};
        ++users[binding->taken[0].uuid];
    }
}

std::vector<std::string> binding_warnings(const std::vector<RankBinding>& bindings,
                                          const Launcher& launcher) {
    std::vector<std::string> shared, idle, warnings;
    for (const auto& [host, node] : use_of_nodes(bindings, launcher)) {
        const std::string way = way_to_one_rank_each(launcher, node.gpus);
        if (node.ranks > node.gpus_taken) {
            shared.push_back(fmt::format("{} ranks share {} on {}; start one rank per GPU, with {}",
                                         node.ranks, count_of(node.gpus_taken, "GPU"), host, way));
        }
        if (node.gpus > node.gpus_taken) {
            idle.push_back(fmt::format(
                "{} of the {} GPUs on {} would be idle; start one rank per GPU, with {}{}",
                node.gpus - node.gpus_taken, node.gpus, host, way,
                launcher.kind == Launcher::Kind::alone
                    ? ", or list the GPUs, as in --device cuda:0,1"
                    : ""));
        }
    }
    for (const std::vector<std::string>& kind : {shared, idle}) {
        if (kind.empty()) continue;
        warnings.push_back(kind[0] +
                           (kind.size() > 1
                                ? " (likewise on " + count_of(kind.size() - 1, "more node") + ")"
                                : ""));
    }
    if (shared.empty() && may_share_slice(bindings[0], launcher)) {
        warnings.push_back(fmt::format(
            "{} tasks on {} may share one MIG slice, since CUDA uses only the first slice that a "
            "process may see; give each task its own, with srun --gpus-per-task=1",
            launcher.local_tasks, bindings[0].host));
    }
    const auto starved =
        std::find_if(bindings.begin(), bindings.end(),
                     [](const RankBinding& binding) { return binding.cores == 1; });
    if (starved != bindings.end() &&
        (launcher.kind != Launcher::Kind::alone || launcher.in_slurm_job)) {
        warnings.push_back(fmt::format(
            "rank {} has only one core, which may limit its speed; try {}", starved->rank,
            launcher.kind == Launcher::Kind::mpirun || launcher.kind == Launcher::Kind::hydra
                ? "mpirun --bind-to none"
                : "--cpus-per-task=8, for srun as well as for sbatch"));
    }
    return warnings;
}

}  // namespace raymill
