// Another copy of this program, for work that may crash or hang.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

namespace raymill {

class ChildProcess {
  public:
    // It never sees SIGINT, SIGTERM or SIGUSR1, which launchers send to whole groups. Throws a
    // RunError.
    explicit ChildProcess(const std::vector<std::string>& arguments);
    ChildProcess(const ChildProcess&) = delete;
    ChildProcess& operator=(const ChildProcess&) = delete;
    ~ChildProcess();

    // The other end is the child's standard input.
    int socket() const { return socket_; }

    // Ends it if it still runs, and returns the signal that ended it, or 0 if it exited.
    int end();

  private:
    pid_t id_ = 0;
    int socket_ = -1;
};

// The child's first call. It will exit when its parent is gone, and is the first to be killed when
// the machine runs out of memory. Returns its socket.
int become_child();

}  // namespace raymill
