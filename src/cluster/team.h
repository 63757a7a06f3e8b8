#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace raymill {

// The processes that were launched together. Every one of them must make the same calls, in the
// same order, from its main thread. Waits sleep, and leave the core to the encoders.
class Team {
  public:
    Team() = default;
    Team(const Team&) = delete;
    Team& operator=(const Team&) = delete;
    virtual ~Team() = default;

    virtual int rank() const = 0;
    virtual int size() const = 0;
    virtual int local_rank() const = 0;  // among the processes on this node

    // Replaces each value with its sum over all ranks.
    virtual void sum(std::vector<std::uint64_t>& values) = 0;

    // Replaces `text` with what rank `source` has.
    virtual void broadcast(std::string& text, int source) = 0;

    bool is_leader() const { return rank() == 0; }
};

std::unique_ptr<Team> make_lone_team();

// Starts MPI if a launcher that speaks it started this process, and is a team of one otherwise.
// Without a launcher, MPI takes most of a second to start, and fails in some containers.
std::unique_ptr<Team> join_team();

std::string host_name();

}  // namespace raymill
