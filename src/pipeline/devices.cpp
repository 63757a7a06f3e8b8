#include "pipeline/devices.h"

#include <fmt/core.h>

#include <iostream>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/parallel.h"
#include "base/text.h"
#include "render/device.h"

namespace raymill {
namespace {

std::vector<Gpu> visible_gpus() {
    std::vector<Gpu> gpus;
    for (const CudaCard& card : list_cuda_cards())
        gpus.push_back({static_cast<int>(gpus.size()), card.uuid, card.model});
    return gpus;
}

std::string seat_json(const Seat& seat) {
    using Line = nlohmann::ordered_json;
    Line line = {{"rank", seat.rank}, {"host", seat.host}, {"cores", seat.cores}};
    for (const Gpu& gpu : seat.taken)
        line["devices"].push_back(
            {{"device", gpu.id()}, {"model", gpu.model}, {"ordinal", gpu.ordinal}});
    if (seat.taken.empty()) line["devices"].push_back({{"device", "cpu"}, {"model", "CPU"}});
    return line.dump(-1, ' ', false, Line::error_handler_t::replace);
}

std::string seat_text(const Seat& seat) {
    std::string text =
        fmt::format("rank {} on {}: {}", seat.rank, seat.host, count_of(seat.cores, "core"));
    for (const Gpu& gpu : seat.taken)
        text += fmt::format(", cuda:{} ({}, {})", gpu.ordinal, gpu.id(), gpu.model);
    return seat.taken.empty() ? text + ", cpu" : text;
}

}  // namespace

Seat find_seat(const Team& team, const DeviceRequest& request) {
    return {team.launched_rank(),
            team.local_rank(),
            host_name(),
            allowed_cores(),
            offered_gpus(request, {has_nvidia_driver(), team.launch().in_slurm_job, visible_gpus}),
            {}};
}

std::vector<Seat> take_seats(Team& team, const DeviceRequest& request, const Seat& own) {
    std::vector<Seat> seats;
    for (const std::string& text : team.exchange(own.to_text())) seats.push_back(Seat::parse(text));
    take_gpus(seats);
    if (team.launched_size() == 1 && !request.ordinals.empty()) seats[0].taken = seats[0].offered;
    return seats;
}

void warn_of_seating(const Team& team, const std::vector<Seat>& seats) {
    if (!team.is_leader() || team.local_rank() != 0) return;
    for (const std::string& warning : seating_warnings(seats, team.launch()))
        std::cerr << "raymill: warning: " + warning + '\n';
}

Outcome run_devices(const std::string& request, bool as_json, Team& team) {
    DeviceRequest parsed;
    Seat own;
    Outcome found = together(team, [&] {
        parsed = in_context("--device", [&] { return DeviceRequest::parse(request); });
        own = find_seat(team, parsed);
    });
    if (found.failed()) return found;
    return together(team, [&] {
        const std::vector<Seat> seats = take_seats(team, parsed, own);
        warn_of_seating(team, seats);
        for (const Seat& seat : seats) {
            if (team.is_leader()) print_line(as_json ? seat_json(seat) : seat_text(seat));
        }
    });
}

}  // namespace raymill
