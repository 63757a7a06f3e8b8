// Which rank takes which GPU, and what is amiss with that.
#pragma once

#include "cluster/device_choice.h"
#include "cluster/launch.h"

namespace raymill {

struct Seat {
    int rank = 0;
    int local_rank = 0;
    std::string host;
    unsigned cores = 0;
    std::vector<Gpu> offered;
    std::vector<Gpu> taken;  // none for the CPU

    std::string to_text() const;
    static Seat parse(const std::string& text);
};

// Each takes the GPU of its local rank, modulo those offered, which serves both ranks that see all
// of a node's and ranks that see only their own. If another has it already, it takes the least
// used.
void take_gpus(std::vector<Seat>& seats);

// Each names the launcher's option that mends it. Under a plain srun, there is just the caller's
// seat.
std::vector<std::string> seating_warnings(const std::vector<Seat>& seats, const Launch& launch);

}  // namespace raymill
