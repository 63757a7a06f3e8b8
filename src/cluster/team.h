#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cluster/launch.h"

namespace raymill {

// The processes that can talk to each other: all ranks under MPI, and otherwise just this one. Only
// the main thread may use it. Waits sleep, and leave the core to the encoders.
class Team {
  public:
    struct Letter {
        int sender;
        std::string text;
    };

    explicit Team(const Launch& launch) : launch_(launch) {}
    Team(const Team&) = delete;
    Team& operator=(const Team&) = delete;
    virtual ~Team() = default;

    virtual int rank() const = 0;
    virtual int size() const = 0;
    virtual int local_rank() const = 0;  // among the launcher's processes on this node

    // Every rank must make these calls, in the same order.
    virtual void sum(std::vector<std::uint64_t>& values) = 0;
    virtual void broadcast(std::string& text, int source) = 0;
    virtual std::vector<std::string> exchange(const std::string& own) = 0;  // each rank's, to all

    // Neither waits, so a rank that is gone holds nobody up. The other rank is never this one.
    virtual void send(int rank, std::string text) = 0;
    virtual std::optional<Letter> receive() = 0;

    // The last call. Unless it is `orderly`, some rank or thread is stuck, and this ends every
    // process at once, with the code.
    virtual void leave(int exit_code, bool orderly) = 0;

    bool is_leader() const { return rank() == 0; }
    const Launch& launch() const { return launch_; }

    // Counted over all that the launcher started, which under a plain srun is more than the team.
    int launched_rank() const { return rank() + launch_.task; }
    int launched_size() const { return size() * launch_.tasks; }

  private:
    Launch launch_;
};

// Starts MPI only if the launcher speaks it. Otherwise MPI takes most of a second to start, fails
// in some containers, and aborts under a plain srun.
std::unique_ptr<Team> join_team(const Launch& launch);

}  // namespace raymill
