// The exception types. They become exit codes in one place, pipeline/outcome.h.
#pragma once

#include <stdexcept>

namespace raymill {

// The user's files or arguments are at fault. The message names the file and the cause.
struct InputError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

// The machine is at fault: a device, a disk or a limit.
struct RunError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

// Nothing is at fault: a wait was cut short because the run is stopping.
struct Interrupted : std::runtime_error {
    Interrupted() : std::runtime_error("stopped; run the same command to resume") {}
};

// Runs `work`, and puts `context` before the message of any InputError that it throws.
template <class Work>
auto in_context(const std::string& context, const Work& work) {
    try {
        return work();
    } catch (const InputError& error) {
        throw InputError(context + ": " + error.what());
    }
}

}  // namespace raymill
