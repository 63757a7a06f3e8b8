#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cluster/launcher.h"

namespace raymill {

// The processes that can talk to each other: all ranks under MPI, and otherwise just this one. Only
// the main thread may use it. Waits sleep, and leave the core to the encoders.
class Communicator {
  public:
    struct Message {
        int sender;
        std::string text;
    };

    explicit Communicator(const Launcher& launcher) : launcher_(launcher) {}
    Communicator(const Communicator&) = delete;
    Communicator& operator=(const Communicator&) = delete;
    virtual ~Communicator() = default;

    virtual int rank() const = 0;
    virtual int size() const = 0;
    virtual int local_rank() const = 0;  // among the launcher's processes on this node

    // Every rank must make these calls, in the same order.
    virtual void sum(std::vector<std::uint64_t>& values) = 0;
    virtual void broadcast(std::string& text, int source) = 0;
    virtual std::vector<std::string> exchange(const std::string& own) = 0;  // each rank's, to all

    // Neither waits, so a rank that is gone holds nobody up. The other rank is never this one.
    virtual void send(int rank, std::string text) = 0;
    virtual std::optional<Message> receive() = 0;

    // The last call. Unless it is `orderly`, some rank or thread is stuck, and this ends every
    // process at once, with the code.
    virtual void leave(int exit_code, bool orderly) = 0;

    bool is_root() const { return rank() == 0; }
    const Launcher& launcher() const { return launcher_; }

    // Counted over all that the launcher started, which under a plain srun is more than the team.
    int launched_rank() const { return rank() + launcher_.task; }
    int launched_size() const { return size() * launcher_.tasks; }

  private:
    Launcher launcher_;
};

// Starts MPI only if the launcher speaks it. Otherwise MPI takes most of a second to start, fails
// in some containers, and aborts under a plain srun.
std::unique_ptr<Communicator> join_communicator(const Launcher& launcher);

// The name and version of the MPI library that this process has loaded. It does not start MPI.
std::string describe_mpi_library();

}  // namespace raymill
