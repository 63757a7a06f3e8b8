#include "dataset/write/stream_store.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>

#include "base/error.h"
#include "dataset/tar_file.h"

namespace raymill {

StreamStore::StreamStore(std::function<FrameSet()> due) : due_(std::move(due)) {
    if (isatty(STDOUT_FILENO) != 0)
        throw InputError(
            "-o - writes a tar stream, and standard output is a terminal; pipe it to a reader");
    // Enlarge the pipe's buffer. This fails harmlessly if the output is not a pipe, or the system
    // refuses.
    fcntl(STDOUT_FILENO, F_SETPIPE_SZ, 1 << 20);
}

Store::Ids StreamStore::commit(const std::vector<StagedFrame>& frames) {
    for (const StagedFrame& frame : frames) {
        std::string& members = waiting_[frame.id];
        if (frame.status == FrameStatus::failed) continue;
        for (const FileRecord& file : frame.files) append_member(members, file.path, file.contents);
        append_member(members, member_name(frame.id, "json"), frame.record);
    }
    const FrameSet due = due_();
    Ids ids;
    while (!waiting_.empty() && waiting_.begin()->first == due[ids.size()]) {
        const auto first = waiting_.extract(waiting_.begin());
        write(first.mapped());
        ++(first.mapped().empty() ? failed_ : written_);
        ids.push_back(first.key());
    }
    return ids;
}

// Frames that are still waiting are dropped, because a stop has left a gap in the ids before them.
Store::Ids StreamStore::flush() {
    std::string end;
    append_tar_end(end);
    write(end);
    return {};
}

bool StreamStore::has_lost_reader() const {
    pollfd output{STDOUT_FILENO, 0, 0};
    return is_broken_ || (poll(&output, 1, 0) > 0 && (output.revents & (POLLERR | POLLHUP)) != 0);
}

void StreamStore::write(std::string_view bytes) {
    while (!bytes.empty()) {
        const ssize_t count = ::write(STDOUT_FILENO, bytes.data(), bytes.size());
        if (count >= 0) {
            bytes.remove_prefix(static_cast<std::size_t>(count));
        } else if (errno == EPIPE || errno == ECONNRESET) {
            is_broken_ = true;
            throw Interrupted();
        } else if (errno == EAGAIN) {  // the reader's side may have made the pipe non-blocking
            pollfd output{STDOUT_FILENO, POLLOUT, 0};
            poll(&output, 1, -1);
        } else if (errno != EINTR) {
            throw RunError("cannot write to standard output: " + describe_errno(errno));
        }
    }
}

}  // namespace raymill
