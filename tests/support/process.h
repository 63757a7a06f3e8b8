#pragma once

#include <sys/types.h>

#include <vector>

#include "support/files.h"

namespace raymill::test {

using Words = std::vector<std::string>;

Words operator+(Words first, const Words& second);

struct Finished {
    int code = 0;  // 128 + the signal, if one ended it
    std::string out, err;
};

// A child process. It sees no variable of a Slurm job that the tests themselves run in.
class Process {
  public:
    explicit Process(const Words& command);
    Process(const Process&) = delete;
    Process& operator=(const Process&) = delete;
    ~Process();

    void signal(int number) const;
    Finished wait();
    pid_t id() const { return id_; }

  private:
    Scratch logs_;
    pid_t id_ = 0;
};

Finished run(const Words& command);

// The program that was built beside the tests.
std::string program(const char* name = "raymill");

// Settings that keep Open MPI on this machine.
Words mpi_on_loopback();

// The start of a command that launches this many ranks, which talk only within this machine.
Words mpirun(int ranks);

}  // namespace raymill::test
