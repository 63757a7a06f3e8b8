#include "cluster/processes.h"

#include <unistd.h>

#include <array>
#include <csignal>
#include <fstream>
#include <sstream>

namespace raymill {

std::optional<ProcessInfo> read_process(int id) {
    const std::string folder = "/proc/" + std::to_string(id);
    ProcessInfo process{.id = id};
    std::string status;
    std::getline(std::ifstream(folder + "/stat"), status);
    // The line is "id (name) state parent group session terminal ...". A name may hold brackets.
    const std::size_t open = status.find('(');
    const std::size_t close = status.rfind(')');
    if (close == std::string::npos) return std::nullopt;
    process.name = status.substr(open + 1, close - open - 1);
    char state = 0;
    int session = 0;
    int terminal = 0;
    std::istringstream(status.substr(close + 1)) >> state >> process.parent >> process.group >>
        session >> terminal;
    process.has_terminal = terminal != 0;
    std::getline(std::ifstream(folder + "/cmdline"), process.command);
    return process;
}

std::vector<ProcessInfo> read_ancestors() {
    std::vector<ProcessInfo> ancestors;
    for (auto next = read_process(getppid()); next; next = read_process(next->parent))
        ancestors.push_back(*next);
    return ancestors;
}

void kill_later(int id, int seconds) {
    if (fork() != 0) return;
    // The launcher kills its ranks' process groups, and waits until their pipes are closed.
    setsid();
    constexpr int kMostDescriptors = 4096;
    for (int descriptor = 0; descriptor < kMostDescriptors; ++descriptor) close(descriptor);
    for (int tenths = 10 * seconds; tenths > 0; --tenths) {
        if (kill(id, 0) != 0) _exit(0);
        usleep(100'000);
    }
    kill(id, SIGKILL);  // SIGTERM crashes an mpirun that is already aborting.
    _exit(0);
}

std::string host_name() {
    std::array<char, 256> name{};
    gethostname(name.data(), name.size() - 1);
    return name.data();
}

}  // namespace raymill
