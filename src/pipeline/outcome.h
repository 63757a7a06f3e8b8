// Converts exceptions to exit codes, and lets all ranks agree on one outcome.
#pragma once

#include <functional>
#include <string>

#include "cluster/communicator.h"

namespace raymill {

enum class ExitCode { done = 0, run_failed = 1, bad_input = 2, frames_failed = 3, stopped = 75 };

struct Outcome {
    ExitCode code = ExitCode::done;
    std::string message;
    // False if some rank or thread is stuck, so that the process must exit without waiting for it.
    bool is_orderly = true;

    bool failed() const { return code != ExitCode::done; }
};

Outcome attempt(const std::function<void()>& step);

// Prefixes the message with the rank and the host, if the run has several processes.
std::string signed_by(const Communicator& communicator, const std::string& message);

// Runs `step` on every rank. If it throws on any rank, all ranks get the failure of the lowest such
// rank, so that none is left waiting and the error is reported once.
Outcome together(Communicator& communicator, const std::function<void()>& step);

// Prints a line to standard output. Throws a RunError if the output is full or closed.
void print_line(const std::string& text);

}  // namespace raymill
