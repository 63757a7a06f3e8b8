#pragma once

#include <atomic>

#include "dataset/write/store.h"

namespace raymill {

// Writes frames to standard output as one WebDataset tar, in the order of their ids. A slow reader
// blocks the commit, and thereby the earlier stages of the pipeline. Failed frames are left out.
class StreamStore : public MemberStore {
  public:
    // `due` returns the ids of the frames that have been started and not yet committed. Throws an
    // InputError if standard output is a terminal.
    explicit StreamStore(std::function<FrameSet()> due);

    // These throw Interrupted once the reader has gone.
    Ids commit(const std::vector<StagedFrame>& frames) override;
    Ids flush() override;

    // Any thread may call these.
    bool has_lost_reader() const;
    std::uint64_t written() const { return written_; }
    std::uint64_t failed() const { return failed_; }

  private:
    void write(std::string_view bytes);

    std::function<FrameSet()> due_;
    // Maps each waiting frame's id to its tar members. The string is empty for a failed frame.
    std::map<std::uint64_t, std::string> waiting_;
    std::atomic<bool> is_broken_ = false;
    std::atomic<std::uint64_t> written_ = 0, failed_ = 0;
};

}  // namespace raymill
