#include "loader/loader_process.h"

#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "base/clock.h"
#include "base/error.h"
#include "loader/load_archive.h"

namespace raymill {
namespace {

enum class Answer { loaded, refused, out_of_memory };

struct TimedOut : std::exception {};

// Returns the limit that holds.
std::uint64_t limit_memory(std::uint64_t bytes) {
    if (bytes == 0)
        bytes = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)) / 4 * 3;
    rlimit limit{};
    getrlimit(RLIMIT_DATA, &limit);
    limit.rlim_cur = std::min(limit.rlim_cur, bytes);
    setrlimit(RLIMIT_DATA, &limit);
    return limit.rlim_cur;
}

}  // namespace

struct LoaderProcess::LoadFailure {
    std::string cause;
    bool was_killed = false;
};

LoadedFile LoaderProcess::load(LoadRequest request) {
    // A process may have been harmed by an earlier file, and a kill may come from outside. So a
    // file is blamed only for what it does to a new process, and for a kill only if it is the
    // second.
    for (int kills = 0;;) {
        const bool is_new = !child_;
        auto result = attempt(request);
        if (auto* file = std::get_if<LoadedFile>(&result)) return std::move(*file);
        child_.reset();
        if (is_stopping_()) throw Interrupted();
        const LoadFailure& failure = std::get<LoadFailure>(result);
        if (is_new && !failure.was_killed) throw InputError(failure.cause);
        if (is_new && ++kills == 2) throw LoaderKilled(failure.cause);
    }
}

void LoaderProcess::start() {
    for (int tries = 0; tries < 3; ++tries) {
        child_.emplace(std::vector<std::string>{kCommand});
        try {
            SocketArchive(child_->socket(), SocketArchive::Direction::out)(limits_.bytes);
            SocketArchive(child_->socket(), SocketArchive::Direction::in, [&] {
                if (is_stopping_()) throw Interrupted();
            })(limits_.bytes);
            return;
        } catch (const SocketClosed&) {
            child_.reset();
        }
    }
    throw RunError("the process that loads files cannot start");
}

std::variant<LoadedFile, LoaderProcess::LoadFailure> LoaderProcess::attempt(LoadRequest& request) {
    if (!child_) start();
    WakingClock clock;
    SocketArchive out(child_->socket(), SocketArchive::Direction::out);
    SocketArchive in(child_->socket(), SocketArchive::Direction::in, [&] {
        if (is_stopping_()) throw Interrupted();
        if (clock.now() > limits_.seconds) throw TimedOut();
    });
    try {
        pass(out, request);
        Answer answer{};
        std::string cause;
        in(answer, cause);
        if (answer == Answer::refused) throw InputError(cause);
        if (answer == Answer::out_of_memory)
            return LoadFailure{fmt::format(
                "does not fit in memory: loading it takes more than {} MiB (--load-memory)",
                limits_.bytes >> 20)};
        LoadedFile file;
        pass(in, request.kind, file);
        return file;
    } catch (const TimedOut&) {
        return LoadFailure{
            fmt::format("was still loading after {:g} s (--load-timeout)", limits_.seconds)};
    } catch (const std::bad_alloc&) {
        return LoadFailure{"does not fit in memory"};
    } catch (const std::length_error&) {
        return LoadFailure{"crashed its loader, which then talked nonsense"};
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
    SocketArchive in(socket, SocketArchive::Direction::in);
    SocketArchive out(socket, SocketArchive::Direction::out);
    std::uint64_t bytes = 0;
    in(bytes);
    bytes = limit_memory(bytes);
    out(bytes);
    for (;;) {
        LoadRequest request;
        pass(in, request);
        LoadedFile file;
        Answer answer = Answer::loaded;
        std::string cause;
        try {
            file = load_file(request);
        } catch (const std::bad_alloc&) {
            answer = Answer::out_of_memory;
        } catch (const std::exception& error) {
            const auto* system = dynamic_cast<const std::system_error*>(&error);
            const bool lacks_a_stack =
                system != nullptr && system->code() == std::errc::resource_unavailable_try_again;
            answer = lacks_a_stack ? Answer::out_of_memory : Answer::refused;
            cause = error.what();
        }
        out(answer, cause);
        if (answer == Answer::loaded) pass(out, request.kind, file);
    }
}

}  // namespace raymill
