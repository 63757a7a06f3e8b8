#include "loader/loader_process.h"

#include <fmt/core.h>
#include <malloc.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "base/clock.h"
#include "base/error.h"
#include "base/large_array.h"
#include "base/profile_range.h"
#include "base/version.h"
#include "loader/load_archive.h"

namespace raymill {
namespace {

enum class Answer { loaded, refused, materials_refused, out_of_memory };

struct TimedOut : std::exception {};

// Sets a limit that is no higher than the inherited one, and returns it.
std::uint64_t limit_memory(rlimit limit, std::uint64_t bytes) {
    limit.rlim_cur = std::min(limit.rlim_cur, bytes);
    // A sanitizer's shadow memory alone is beyond any such limit.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
    setrlimit(RLIMIT_DATA, &limit);
#endif

    return limit.rlim_cur;
}

}  // namespace

struct LoaderProcess::LoadFailure {
    std::string cause;
    bool was_killed = false;
    bool is_over_limit = false;
};

LoadedFile LoaderProcess::load(LoadRequest request, std::uint64_t most_bytes,
                               const StopCheck& is_stopping) {
    // A process may have been harmed by an earlier file, and a kill may come from outside. So a
    // file is blamed only for what it does to a new process, and for a kill only if it is the
    // second.
    for (int kills = 0;;) {
        const bool is_new = !child_;
        auto result = attempt(request, most_bytes, is_stopping);
        if (auto* file = std::get_if<LoadedFile>(&result)) return std::move(*file);
        child_.reset();
        if (is_stopping()) throw Interrupted();
        const LoadFailure& failure = std::get<LoadFailure>(result);
        if (is_new && failure.is_over_limit) throw OverMemoryLimit(failure.cause);
        if (is_new && !failure.was_killed) throw MaterialError(failure.cause);
        if (is_new && ++kills == 2) throw LoaderKilled(failure.cause);
    }
}

void LoaderProcess::start(const StopCheck& is_stopping) {
    for (int tries = 0; tries < 3; ++tries) {
        child_.emplace(program_, std::vector<std::string>{kLoaderCommand});
        std::string version;
        try {
            SocketArchive(child_->socket(), SocketArchive::Direction::in, [&] {
                if (is_stopping()) throw Interrupted();
            })(version);
            if (version == kVersion) return;
            child_.reset();
            throw RunError(fmt::format(
                "raymill-loader is of version {}, and raymill of {}; install both from one build",
                version, kVersion));
        } catch (const SocketClosed&) {
            child_.reset();
        }
    }
    throw RunError("the process that loads files cannot start");
}

std::variant<LoadedFile, LoaderProcess::LoadFailure> LoaderProcess::attempt(
    LoadRequest& request, std::uint64_t most_bytes, const StopCheck& is_stopping) {
    if (!child_) start(is_stopping);
    WakingClock clock;
    SocketArchive out(child_->socket(), SocketArchive::Direction::out);
    SocketArchive in(child_->socket(), SocketArchive::Direction::in, [&] {
        if (is_stopping()) throw Interrupted();
        if (clock.now() > most_seconds_) throw TimedOut();
    });
    try {
        out(most_bytes);
        pass(out, request);
        Answer answer{};
        std::string cause;
        in(answer, cause, most_bytes);
        if (answer == Answer::refused) throw InputError(cause);
        if (answer == Answer::materials_refused) throw MaterialError(cause);
        if (answer == Answer::out_of_memory)
            return LoadFailure{
                fmt::format(
                    "does not fit in memory: loading it takes more than {} MiB (--load-memory)",
                    most_bytes >> 20),
                false, true};
        LoadedFile file;
        const ProfileRange range("receive file");
        pass(in, request.kind, file);
        return file;
    } catch (const TimedOut&) {
        return LoadFailure{
            fmt::format("was still loading after {:g} s (--load-timeout)", most_seconds_)};
    } catch (const std::bad_alloc&) {
        return LoadFailure{"does not fit in memory"};
    } catch (const std::length_error&) {
        return LoadFailure{"crashed its loader, which sent a corrupt reply"};
    } catch (const SocketClosed&) {
        const int signal = child_->end();
        if (signal == SIGKILL)
            return LoadFailure{"its loader was killed twice, most likely for lack of memory", true};
        return LoadFailure{signal == 0 ? "crashed its loader"
                                       : fmt::format("crashed its loader ({})", strsignal(signal))};
    }
}

void serve_loads() {
    const int socket = become_child();
    release_large_blocks_when_freed();
    // Loaders keep all cores busy, and must not hold up the thread that feeds the GPU.
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + 5);
    // With the default buffer, the two processes would take turns for every 100 kB.
    const int buffer_bytes = 1 << 20;
    setsockopt(socket, SOL_SOCKET, SO_SNDBUF, &buffer_bytes, sizeof(buffer_bytes));
    SocketArchive in(socket, SocketArchive::Direction::in);
    SocketArchive out(socket, SocketArchive::Direction::out);
    rlimit inherited{};
    getrlimit(RLIMIT_DATA, &inherited);
    std::string version = kVersion;
    out(version);
    for (;;) {
        std::uint64_t bytes = 0;
        in(bytes);
        bytes = limit_memory(inherited, bytes);
        LoadRequest request;
        pass(in, request);
        LoadedFile file;
        Answer answer = Answer::loaded;
        std::string cause;
        try {
            file = load_file(request);
        } catch (const std::bad_alloc&) {
            answer = Answer::out_of_memory;
        } catch (const MaterialError& error) {
            answer = Answer::materials_refused;
            cause = error.what();
        } catch (const std::exception& error) {
            const auto* system = dynamic_cast<const std::system_error*>(&error);
            const bool lacks_a_stack =
                system != nullptr && system->code() == std::errc::resource_unavailable_try_again;
            answer = lacks_a_stack ? Answer::out_of_memory : Answer::refused;
            cause = error.what();
        }
        out(answer, cause, bytes);
        if (answer == Answer::loaded) pass(out, request.kind, file);

        // Return the memory to the system, because there is a loader for each core and most may be
        // idle.
        file = {};
        malloc_trim(0);
    }
}

}  // namespace raymill
