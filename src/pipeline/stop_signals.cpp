#include "pipeline/stop_signals.h"

#include <atomic>
#include <csignal>
#include <ctime>
#include <initializer_list>

namespace raymill {
namespace {

std::atomic<bool> signalled = false;
std::atomic<long> first_millisecond = 0;

void note_signal(int number) {
    timespec time{};
    clock_gettime(CLOCK_MONOTONIC, &time);
    const long now = time.tv_sec * 1000 + time.tv_nsec / 1'000'000;
    if (!signalled) first_millisecond = now;
    // One stop request often arrives twice: once for the process, and once for its process group.
    if (signalled.exchange(true) && number == SIGINT && now - first_millisecond > 500) {
        std::signal(SIGINT, SIG_DFL);
        std::raise(SIGINT);
    }
}

}  // namespace

void catch_stop_signals() {
    struct sigaction action {};
    action.sa_handler = note_signal;
    action.sa_flags = SA_RESTART;
    for (const int number : {SIGINT, SIGTERM, SIGUSR1}) sigaction(number, &action, nullptr);
    // A file size limit or a closed log pipe then causes a failed write, instead of killing the
    // process.
    std::signal(SIGXFSZ, SIG_IGN);
    std::signal(SIGPIPE, SIG_IGN);
}

bool stop_was_signalled() { return signalled; }

}  // namespace raymill
