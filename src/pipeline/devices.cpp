#include "pipeline/devices.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/parallel.h"
#include "base/text.h"
#include "pipeline/log.h"
#include "render/renderer.h"

namespace raymill {
namespace {

std::vector<Gpu> visible_gpus() {
    std::vector<Gpu> gpus;
    for (const CudaCard& card : list_cuda_cards())
        gpus.push_back({static_cast<int>(gpus.size()), card.uuid, card.model});
    return gpus;
}

std::string binding_json(const RankBinding& binding) {
    using Line = nlohmann::ordered_json;
    Line line = {{"rank", binding.rank}, {"host", binding.host}, {"cores", binding.cores}};
    for (const Gpu& gpu : binding.taken)
        line["devices"].push_back(
            {{"device", gpu.id()}, {"model", gpu.model}, {"ordinal", gpu.ordinal}});
    if (binding.taken.empty()) line["devices"].push_back({{"device", "cpu"}, {"model", "CPU"}});
    return line.dump(-1, ' ', false, Line::error_handler_t::replace);
}

std::string binding_text(const RankBinding& binding) {
    std::string text = fmt::format("rank {} on {}: {}", binding.rank, binding.host,
                                   count_of(binding.cores, "core"));
    for (const Gpu& gpu : binding.taken)
        text += fmt::format(", cuda:{} ({}, {})", gpu.ordinal, gpu.id(), gpu.model);
    return binding.taken.empty() ? text + ", cpu" : text;
}

}  // namespace

RankBinding find_binding(const Communicator& communicator, const DeviceRequest& request) {
    return {communicator.launched_rank(),
            communicator.local_rank(),
            host_name(),
            allowed_cores(),
            offered_gpus(request,
                         {has_nvidia_driver(), communicator.launcher().in_slurm_job, visible_gpus}),
            {}};
}

std::vector<RankBinding> bind_ranks(Communicator& communicator, const DeviceRequest& request,
                                    const RankBinding& own) {
    std::vector<RankBinding> bindings;
    for (const std::string& text : communicator.exchange(own.to_text()))
        bindings.push_back(RankBinding::parse(text));
    bind_gpus(bindings);
    if (communicator.launched_size() == 1 && !request.ordinals.empty())
        bindings[0].taken = bindings[0].offered;
    return bindings;
}

void warn_of_bindings(const Communicator& communicator, const std::vector<RankBinding>& bindings) {
    if (!communicator.is_root() || communicator.local_rank() != 0) return;
    for (const std::string& warning : binding_warnings(bindings, communicator.launcher()))
        print_notice("warning: " + warning);
}

Outcome run_devices(const std::string& request, bool as_json, Communicator& communicator) {
    DeviceRequest parsed;
    RankBinding own;
    Outcome found = together(communicator, [&] {
        parsed = in_context("--device", [&] { return DeviceRequest::parse(request); });
        own = find_binding(communicator, parsed);
    });
    if (found.failed()) return found;
    return together(communicator, [&] {
        const std::vector<RankBinding> bindings = bind_ranks(communicator, parsed, own);
        warn_of_bindings(communicator, bindings);
        for (const RankBinding& binding : bindings) {
            if (communicator.is_root())
                print_line(as_json ? binding_json(binding) : binding_text(binding));
        }
    });
}

}  // namespace raymill
