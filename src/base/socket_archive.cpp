#include "base/socket_archive.h"

#include <poll.h>
#include <sys/socket.h>

#include <cerrno>

namespace raymill {

void SocketArchive::pass_bytes(void* bytes, std::size_t count) {
    for (auto* next = static_cast<char*>(bytes); count > 0;) {
        const ssize_t done = is_in() ? recv(socket_, next, count, on_wait_ ? MSG_DONTWAIT : 0)
                                     : send(socket_, next, count, MSG_NOSIGNAL);
        if (done > 0) {
            next += done;
            count -= static_cast<std::size_t>(done);
        } else if (done < 0 && errno == EAGAIN) {
            pollfd readable{socket_, POLLIN, 0};
            if (poll(&readable, 1, 100) <= 0) on_wait_();
        } else if (done == 0 || errno != EINTR) {
            throw SocketClosed();
        }
    }
}

}  // namespace raymill
