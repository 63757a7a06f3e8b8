#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cluster/launcher.h"

namespace raymill {

// The processes that can exchange messages: all ranks under MPI, and otherwise just this process.
// Only the main thread may use a communicator. Its waits sleep, which leaves the core to the
// encoders.
class Communicator {
  public:
    struct Message {
        int sender;
        std::string text;
    };

    explicit Communicator(Launcher launcher) : launcher_(std::move(launcher)) {}
    Communicator(const Communicator&) = delete;
    Communicator& operator=(const Communicator&) = delete;
    virtual ~Communicator() = default;

    virtual int rank() const = 0;
    virtual int size() const = 0;
    virtual int local_rank() const = 0;  // among the launcher's processes on this node
    virtual int local_size() const = 0;

    // These three calls are collective: every rank must make them, in the same order.
    virtual void sum(std::vector<std::uint64_t>& values) = 0;
    virtual void broadcast(std::string& text, int source) = 0;
    virtual std::vector<std::string> exchange(const std::string& own) = 0;  // an allgather

    // Neither call blocks, so a dead rank holds up no other. A rank never sends to itself.
    virtual void send(int rank, std::string text) = 0;
    virtual std::optional<Message> receive() = 0;

    // This must be the last call. If `orderly` is false, some rank or thread is stuck, and every
    // process is aborted at once with `exit_code`.
    virtual void leave(int exit_code, bool orderly) = 0;

    bool is_root() const { return rank() == 0; }
    const Launcher& launcher() const { return launcher_; }

    // These count all processes that the launcher started. Under srun without MPI, that is more
    // than the communicator holds.
    int launched_rank() const { return rank() + launcher_.task; }
    int launched_size() const { return size() * launcher_.tasks; }

  private:
    Launcher launcher_;
};

// Starts MPI only under an MPI launcher. Without one, MPI takes most of a second to start, fails in
// some containers, and aborts under a plain srun. If the MPI library cannot work with the launcher,
// each process gets a communicator of its own, and so a fixed part of the job. Throws an InputError
// where that would hide a broken set-up.
std::unique_ptr<Communicator> join_communicator(const Launcher& launcher);

// Returns the name and version of the MPI library that this process has loaded, without starting
// MPI. A program without MPI says so instead.
std::string describe_mpi_library();

}  // namespace raymill
