#include "base/child_process.h"

#include <poll.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <fstream>
#include <thread>

#include "base/error.h"
#include "base/file.h"

namespace raymill {

ChildProcess::ChildProcess(const std::string& program, const std::vector<std::string>& arguments) {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
        throw RunError("cannot start a helper process: " + describe_errno(errno));
    std::vector<std::string> words = {"raymill"};
    words.insert(words.end(), arguments.begin(), arguments.end());
    std::vector<char*> pointers(words.size() + 1);
    for (std::size_t i = 0; i < words.size(); ++i) pointers[i] = words[i].data();

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    sigset_t blocked;
    sigemptyset(&blocked);
    for (const int number : {SIGINT, SIGTERM, SIGUSR1}) sigaddset(&blocked, number);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &blocked);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    const int error =
        posix_spawn(&id_, program.c_str(), &actions, &attributes, pointers.data(), environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    socket_ = ends[0];
    if (error == 0) return;
    close(socket_);
    throw RunError("cannot start a helper process: " + describe_errno(error));
}

ChildProcess::~ChildProcess() {
    end();
    close(socket_);
}

int ChildProcess::end() {
    if (id_ == 0) return 0;
    kill(id_, SIGKILL);
    // A child that is stuck in the kernel, as on a dead mount, is abandoned after about five
    // seconds.
    int status = SIGKILL;
    for (int tries = 0; tries < 5000 && waitpid(id_, &status, WNOHANG) == 0; ++tries)
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    id_ = 0;
    return WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}

int become_child() {
    prctl(PR_SET_NAME, "raymill-helper");
    std::ofstream("/proc/self/oom_score_adj") << 1000;
    const rlimit no_core{};
    setrlimit(RLIMIT_CORE, &no_core);
    std::thread([] {
        pollfd parent{STDIN_FILENO, POLLRDHUP, 0};
        while (poll(&parent, 1, -1) <= 0) continue;
        _exit(1);
    }).detach();
    return STDIN_FILENO;
}

}  // namespace raymill
