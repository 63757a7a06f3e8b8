#pragma once

#include "base/file.h"
#include "dataset/journal/journal.h"
#include "dataset/write/record.h"

namespace raymill {

// A frame that is ready, but for its commit.
struct StagedFrame {
    std::uint64_t id = 0;
    std::vector<FileRecord> files;
    std::string record;
    FrameStatus status = FrameStatus::ok;
    std::string notes;  // journal lines to go before its own
};

// One process's way of adding frames to a dataset. It is safe against death at any instant: a file
// is on the disk before it gets its name, and the name before the journal mentions the frame.
class Store {
  public:
    using Ids = std::vector<std::uint64_t>;

    Store() = default;
    Store(const Store&) = delete;
    Store& operator=(const Store&) = delete;
    virtual ~Store() = default;

    // Any number of threads may call these two. The second is for a frame that will not be
    // committed.
    virtual FileRecord stage(std::uint64_t id, const Output& output, std::string bytes) = 0;
    virtual void abandon(const StagedFrame& frame) const = 0;

    // One thread at a time. Each returns the frames that are now in the journal; a store may hold
    // some back until it is flushed.
    virtual Ids commit(const std::vector<StagedFrame>& frames) = 0;
    virtual Ids flush() = 0;
};

// One whose files are members of a tar, and wait in memory for their turn.
class MemberStore : public Store {
  public:
    FileRecord stage(std::uint64_t id, const Output& output, std::string bytes) final {
        return {output, member_name(id, output.key()), bytes.size(), hash_bytes(bytes),
                std::move(bytes)};
    }
    void abandon(const StagedFrame& /*frame*/) const final {}
};

}  // namespace raymill
