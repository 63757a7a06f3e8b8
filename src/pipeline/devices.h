// Finding each rank its devices.
#pragma once

#include "cluster/seating.h"
#include "pipeline/outcome.h"

namespace raymill {

// This rank's, with nothing taken yet. It starts no GPU. Throws if there is none to use.
Seat find_seat(const Team& team, const DeviceRequest& request);

// Every rank calls it, and gets the seats of the whole team. A process that is alone takes every
// GPU that the request lists.
std::vector<Seat> take_seats(Team& team, const DeviceRequest& request, const Seat& own);

// On standard error, once for each node at most.
void warn_of_seating(const Team& team, const std::vector<Seat>& seats);

// The `devices` command.
Outcome run_devices(const std::string& request, bool as_json, Team& team);

}  // namespace raymill
