#pragma once

#include <list>

#include "support/process.h"

namespace raymill::test {

// Its daemons listen on the address of the host's name, which must therefore be a loopback one.
bool has_slurm();

// A Slurm cluster of this one machine, which claims 64 cores and 8 GPUs.
class Slurm {
  public:
    Slurm();
    Slurm(const Slurm&) = delete;
    Slurm& operator=(const Slurm&) = delete;
    ~Slurm();

    // The command, with the variables that lead it to this cluster.
    Words command(const Words& words) const;

    // Returns the job's id.
    std::string submit(const Words& arguments) const;

    // Submits a job and waits for it. The code is the highest of its tasks', and `err` is their
    // logs.
    Finished batch(const Words& arguments) const;

    // Runs the command until what it prints has this part; with an empty part, until it prints
    // nothing.
    void await(const Words& words, const std::string& part) const;

  private:
    Scratch folder_;
    std::list<Process> daemons_;
};

}  // namespace raymill::test
