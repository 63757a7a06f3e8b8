#pragma once

#include "base/file.h"
#include "dataset/journal/journal.h"
#include "dataset/write/record.h"

namespace raymill {

// A frame whose files are staged, and which only remains to be committed.
struct StagedFrame {
    std::uint64_t id = 0;
    std::vector<FileRecord> files;
    std::string record;
    FrameStatus status = FrameStatus::ok;
    std::string notes;  // Journal lines that are written before the frame's own line.
};

// A store is how one process adds frames to a dataset. It is crash-safe at any instant: a file is
// synced before it gets its final name, and the name is synced before the journal mentions the
// frame.
class Store {
  public:
    using Ids = std::vector<std::uint64_t>;

    Store() = default;
    Store(const Store&) = delete;
    Store& operator=(const Store&) = delete;
    virtual ~Store() = default;

    // Any number of threads may call stage() and abandon(). Call abandon() for a staged frame that
    // will not be committed.
    virtual FileRecord stage(std::uint64_t id, const Output& output, std::string bytes) = 0;
    virtual void abandon(const StagedFrame& frame) const = 0;

    // Only one thread at a time may call commit() and flush(). Each returns the frames that are now
    // in the journal. A store may hold some frames back until it is flushed.
    virtual Ids commit(const std::vector<StagedFrame>& frames) = 0;
    virtual Ids flush() = 0;
};

// A store whose files become members of a tar. Staged files stay in memory until they are written.
class MemberStore : public Store {
  public:
    FileRecord stage(std::uint64_t id, const Output& output, std::string bytes) final {
        return {output, member_name(id, output.key()), bytes.size(), hash_bytes(bytes),
                std::move(bytes)};
    }
    void abandon(const StagedFrame& /*frame*/) const final {}
};

}  // namespace raymill
