#pragma once

#include <unistd.h>

#include "cluster/communicator.h"

namespace raymill {

// A communicator of this process alone. The launcher's other processes, if any, are tasks.
class LoneCommunicator : public Communicator {
  public:
    using Communicator::Communicator;

    int rank() const override { return 0; }
    int size() const override { return 1; }
    int local_rank() const override { return launcher().local_task; }
    int local_size() const override { return launcher().local_tasks; }
    void sum(std::vector<std::uint64_t>& /*values*/) override {}
    void broadcast(std::string& /*text*/, int /*source*/) override {}
    std::vector<std::string> exchange(const std::string& own) override { return {own}; }
    void send(int /*rank*/, std::string /*text*/) override {}
    std::optional<Message> receive() override { return std::nullopt; }

    void leave(int exit_code, bool orderly) override {
        if (!orderly) _exit(exit_code);
    }
};

}  // namespace raymill
