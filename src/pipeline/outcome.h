// Where exceptions become exit codes, and ranks agree on them.
#pragma once

#include <functional>
#include <string>

#include "cluster/communicator.h"

namespace raymill {

enum class ExitCode { done = 0, run_failed = 1, bad_input = 2, frames_failed = 3, stopped = 75 };

struct Outcome {
    ExitCode code = ExitCode::done;
    std::string message;
    bool is_orderly =
        true;  // or some rank or thread is stuck, and the process must end without them

    bool failed() const { return code != ExitCode::done; }
};

Outcome attempt(const std::function<void()>& step);

// With the rank and host before it, if there are several.
std::string signed_by(const Communicator& communicator, const std::string& message);

// Runs `step` on every rank. If it throws on any, all get the failure of the lowest such rank, so
// that none is left waiting and the fault is reported once.
Outcome together(Communicator& communicator, const std::function<void()>& step);

// To standard output. Throws a RunError if that is full or closed.
void print_line(const std::string& text);

}  // namespace raymill
