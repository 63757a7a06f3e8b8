#include "cluster/seating.h"

#include <fmt/format.h>

#include <map>
#include <set>

#include "base/json.h"
#include "base/text.h"

namespace raymill {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Gpu, ordinal, uuid, model)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Seat, rank, local_rank, host, cores, offered, taken)

namespace {

struct NodeUse {
    std::size_t ranks = 0;
    std::set<std::string> offered, taken;
    std::size_t gpus = 0, gpus_taken = 0;
};

std::map<std::string, NodeUse> use_of_nodes(const std::vector<Seat>& seats, const Launch& launch) {
    std::map<std::string, NodeUse> nodes;
    for (const Seat& seat : seats) {
        if (seat.taken.empty()) continue;
        NodeUse& node = nodes[seat.host];
        ++node.ranks;
        for (const Gpu& gpu : seat.offered) node.offered.insert(gpu.uuid);
        for (const Gpu& gpu : seat.taken) node.taken.insert(gpu.uuid);
        node.gpus = node.offered.size();
        node.gpus_taken = node.taken.size();
        if (launch.tasks == 1) continue;
        // Tasks that each see one GPU may or may not see the same, unless Slurm says how many there
        // are.
        node.ranks = static_cast<std::size_t>(launch.local_tasks);
        if (node.gpus == 1)
            node.gpus = static_cast<std::size_t>(
                std::max(launch.local_gpus.value_or(launch.local_tasks), 1));
        node.gpus_taken = std::min(node.gpus, node.ranks);
    }
    return nodes;
}

std::string way_to_one_rank_each(const Launch& launch, std::size_t gpus) {
    if (launch.kind == Launch::Kind::mpirun)
        return fmt::format("mpirun --map-by ppr:{}:node", gpus);
    if (launch.in_slurm_job)
        return fmt::format("srun --ntasks-per-node={} --gpus-per-task=1", gpus);
    return fmt::format("mpirun -n {} --bind-to none", gpus);
}

}  // namespace

std::string Seat::to_text() const {
    return Json(*this).dump(-1, ' ', false, Json::error_handler_t::replace);
}
Seat Seat::parse(const std::string& text) { return Json::parse(text).get<Seat>(); }

void take_gpus(std::vector<Seat>& seats) {
    std::vector<Seat*> order;
    for (Seat& seat : seats) {
        if (!seat.offered.empty()) order.push_back(&seat);
    }
    std::stable_sort(order.begin(), order.end(), [](const Seat* a, const Seat* b) {
        return a->offered.size() < b->offered.size();
    });
    std::map<std::string, int> users;
    for (Seat* seat : order) {
        std::vector<Gpu> choices = seat->offered;
        std::rotate(choices.begin(), choices.begin() + seat->local_rank % std::ssize(choices),
                    choices.end());
        seat->taken = {*std::min_element(
            choices.begin(), choices.end(),
            [&](const Gpu& a, const Gpu& b) { return users[a.uuid] < users[b.uuid]; })};
        ++users[seat->taken[0].uuid];
    }
}

std::vector<std::string> seating_warnings(const std::vector<Seat>& seats, const Launch& launch) {
    std::vector<std::string> shared, idle, warnings;
    for (const auto& [host, node] : use_of_nodes(seats, launch)) {
        const std::string way = way_to_one_rank_each(launch, node.gpus);
        if (node.ranks > node.gpus_taken) {
            shared.push_back(fmt::format("{} ranks share {} on {}; start one for each, with {}",
                                         node.ranks, count_of(node.gpus_taken, "GPU"), host, way));
        }
        if (node.gpus > node.gpus_taken) {
            idle.push_back(fmt::format(
                "{} of the {} GPUs on {} would be idle; start a rank for each, with {}{}",
                node.gpus - node.gpus_taken, node.gpus, host, way,
                launch.kind == Launch::Kind::alone ? ", or list them, as in --device cuda:0,1"
                                                   : ""));
        }
    }
    for (const std::vector<std::string>& kind : {shared, idle}) {
        if (kind.empty()) continue;
        warnings.push_back(
            kind[0] +
            (kind.size() > 1 ? " (and so on " + count_of(kind.size() - 1, "more node") + ")" : ""));
    }
    const auto starved =
        std::find_if(seats.begin(), seats.end(), [](const Seat& seat) { return seat.cores == 1; });
    if (starved != seats.end() && (launch.kind != Launch::Kind::alone || launch.in_slurm_job)) {
        warnings.push_back(fmt::format("rank {} has only one core, which may hold it back; try {}",
                                       starved->rank,
                                       launch.kind == Launch::Kind::mpirun
                                           ? "mpirun --bind-to none"
                                           : "--cpus-per-task=8, for srun as well as for sbatch"));
    }
    return warnings;
}

}  // namespace raymill
