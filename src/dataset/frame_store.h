#pragma once

#include <mutex>
#include <optional>
#include <set>

#include "dataset/disk.h"
#include "dataset/journal.h"
#include "dataset/record.h"

namespace raymill {

// A frame whose files are written under temporary names.
struct StagedFrame {
    std::uint64_t id = 0;
    std::vector<FileRecord> files;
    std::string record;
    FrameStatus status = FrameStatus::ok;
};

// One process's way of adding frames to a dataset. It is safe against death at any instant: a file
// is on the disk before it gets its name, and the name before the journal mentions the frame.
class FrameStore {
  public:
    FrameStore(std::filesystem::path dataset, std::string worker);

    // Any number of threads may call this.
    FileRecord stage(std::uint64_t id, const Output& output, std::string_view bytes);

    // One thread at a time. A group of frames shares the syncs of its folders and of the journal.
    void commit(const std::vector<StagedFrame>& frames);

    // Removes the temporaries of a frame that will not be committed.
    void abandon(const StagedFrame& frame) const;

  private:
    void ensure_folder(const std::filesystem::path& relative);

    std::filesystem::path dataset_;
    std::string worker_;
    std::optional<DiskFile> journal_;  // made by the first commit, so an idle run leaves none
    std::mutex folders_mutex_;
    std::set<std::filesystem::path> folders_;
};

}  // namespace raymill
