#include "pipeline/outcome.h"

#include <fmt/core.h>

#include <algorithm>
#include <iostream>

#include "base/error.h"

namespace raymill {

Outcome attempt(const std::function<void()>& step) {
    try {
        step();
        return {};
    } catch (const InputError& error) {
        return {ExitCode::bad_input, error.what()};
    } catch (const Interrupted& stop) {
        return {ExitCode::stopped, stop.what()};
    } catch (const std::bad_alloc&) {
        return {ExitCode::run_failed, "out of memory"};
    } catch (const std::exception& error) {
        return {ExitCode::run_failed, error.what()};
    }
}

std::string signed_by(const Communicator& communicator, const std::string& message) {
    return communicator.launched_size() == 1
               ? message
               : fmt::format("rank {} on {}: {}", communicator.launched_rank(), host_name(),
                             message);
}

Outcome together(Communicator& communicator, const std::function<void()>& step) {
    Outcome own = attempt(step);
    std::vector<std::uint64_t> codes(static_cast<std::size_t>(communicator.size()));
    codes[static_cast<std::size_t>(communicator.rank())] = static_cast<std::uint64_t>(own.code);
    communicator.sum(codes);
    const auto first =
        std::find_if(codes.begin(), codes.end(), [](auto code) { return code != 0; });
    if (first == codes.end()) return {};

    const auto rank = static_cast<int>(first - codes.begin());
    if (own.code == ExitCode::run_failed || (rank != 0 && own.code == ExitCode::bad_input))
        own.message = signed_by(communicator, own.message);
    communicator.broadcast(own.message, rank);
    return {static_cast<ExitCode>(*first), own.message};
}

void print_line(const std::string& text) {
    if (!(std::cout << text << std::endl)) throw RunError("cannot write to standard output");
}

}  // namespace raymill
