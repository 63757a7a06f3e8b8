// A helper process, for work that may crash or hang.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

namespace raymill {

// This path names the running program, even after its file has been replaced.
constexpr const char* kOwnProgram = "/proc/self/exe";

class ChildProcess {
  public:
    // Starts the child with SIGINT, SIGTERM and SIGUSR1 blocked, because launchers send these
    // signals to whole process groups. Throws a RunError.
    ChildProcess(const std::string& program, const std::vector<std::string>& arguments);
    ChildProcess(const ChildProcess&) = delete;
    ChildProcess& operator=(const ChildProcess&) = delete;
    ~ChildProcess();

    // The other end of this socket is the child's standard input.
    int socket() const { return socket_; }

    // Kills the child if it is still running. Returns the signal that ended it, or 0 if it exited.
    int end();

  private:
    pid_t id_ = 0;
    int socket_ = -1;
};

// The child must call this first. It makes the child exit when its parent is gone, and makes it the
// OOM killer's first choice. Returns the socket to the parent.
int become_child();

}  // namespace raymill
