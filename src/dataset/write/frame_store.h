#pragma once

#include <mutex>
#include <set>

#include "dataset/write/store.h"

namespace raymill {

// Stores each output as a separate file, which is staged under a temporary name.
class FrameStore : public Store {
  public:
    FrameStore(const std::filesystem::path& dataset, const std::string& worker)
        : dataset_(dataset), worker_(worker), journal_(dataset, worker) {}

    FileRecord stage(std::uint64_t id, const Output& output, std::string bytes) override;
    void abandon(const StagedFrame& frame) const override;

    // A group of frames shares the syncs of its folders and of the journal.
    Ids commit(const std::vector<StagedFrame>& frames) override;
    Ids flush() override { return {}; }

  private:
    void ensure_folder(const std::filesystem::path& relative);

    std::filesystem::path dataset_;
    std::string worker_;
    JournalWriter journal_;
    std::mutex folders_mutex_;
    std::set<std::filesystem::path> folders_;
};

}  // namespace raymill
