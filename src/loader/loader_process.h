#pragma once

#include <functional>
#include <optional>

#include "base/child_process.h"
#include "base/error.h"
#include "loader/file_loader.h"

namespace raymill {

// A loader process gets this as its one argument, and must then call serve_loads().
constexpr const char* kLoaderCommand = "load-files";

struct LoadLimits {
    double seconds = 600;
    std::uint64_t bytes = 0;  // 0 for a default that suits the machine and the cgroup
    unsigned ranks_on_node = 1;
};

// A loader process was killed twice over one file. Other loads that ran at the time may have used
// up the memory, so the file is not yet known to be at fault.
struct LoaderKilled : MaterialError {
    using MaterialError::MaterialError;
};

// A file needs more memory than its load was allowed.
struct OverMemoryLimit : MaterialError {
    using MaterialError::MaterialError;
};

// Loads files in a process of its own, so that a file which crashes a decoder, hangs it or exhausts
// its memory fails alone. The process starts with the first load.
class LoaderProcess {
  public:
    using StopCheck = std::function<bool()>;

    LoaderProcess(std::string program, double most_seconds)
        : program_(std::move(program)), most_seconds_(most_seconds) {}

    // Throws an InputError with the cause if the file is to blame, and otherwise a RunError. A
    // crash or an exceeded limit is a MaterialError, since a texture may have caused it. Throws
    // Interrupted soon after `is_stopping` returns true, and must not be used again then.
    LoadedFile load(LoadRequest request, std::uint64_t most_bytes, const StopCheck& is_stopping);

  private:
    struct LoadFailure;

    void start(const StopCheck& is_stopping);
    std::variant<LoadedFile, LoadFailure> attempt(LoadRequest& request, std::uint64_t most_bytes,
                                                  const StopCheck& is_stopping);

    std::string program_;
    double most_seconds_;
    std::optional<ChildProcess> child_;
};

// Answers requests on standard input. Throws SocketClosed when the parent is gone.
void serve_loads();

}  // namespace raymill
