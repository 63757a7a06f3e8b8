#pragma once

#include <functional>
#include <optional>

#include "base/child_process.h"
#include "base/error.h"
#include "loader/file_loader.h"

namespace raymill {

struct LoadLimits {
    double seconds = 600;
    std::uint64_t bytes = 0;  // 0 for three quarters of the machine's memory
};

// What else was using memory at the time may be the cause.
struct LoaderKilled : InputError {
    using InputError::InputError;
};

// Loads files in a process of its own, so that one which crashes a decoder, hangs it or exhausts
// its memory fails alone.
class LoaderProcess {
  public:
    // The program's first argument in that process. It must then call `serve_loads`.
    static constexpr const char* kCommand = "load-files";

    LoaderProcess(LoadLimits limits, std::function<bool()> is_stopping)
        : limits_(limits), is_stopping_(std::move(is_stopping)) {}

    // Throws an InputError with the cause if the file is to blame, and a RunError or Interrupted if
    // not.
    LoadedFile load(LoadRequest request);

    auto as_loader() {
        return [this](const LoadRequest& request) { return load(request); };
    }

  private:
    struct LoadFailure;

    void start();
    std::variant<LoadedFile, LoadFailure> attempt(LoadRequest& request);

    LoadLimits limits_;
    std::function<bool()> is_stopping_;
    std::optional<ChildProcess> child_;
};

void serve_loads();

}  // namespace raymill
