#pragma once

#include <memory>

#include "dataset/write/store.h"

namespace raymill {

// Packs frames into WebDataset tar files. A tar is committed as a whole, once this process has
// delivered its last frame for that tar. The frames in an earlier version of the tar are carried
// over.
class TarStore : public MemberStore {
  public:
    // Returns the schedule indices that this process will render in the tar that holds
    // `schedule_index`.
    using Expected = std::function<FrameSet(std::uint64_t schedule_index)>;

    TarStore(const std::filesystem::path& dataset, const std::string& worker, Layout layout,
             Expected expected);
    ~TarStore() override;

    Ids commit(const std::vector<StagedFrame>& frames) override;
    Ids flush() override;

  private:
    class OpenTar;

    std::filesystem::path dataset_;
    std::string worker_;
    Layout layout_;
    Expected expected_;
    JournalWriter journal_;
    std::map<std::uint64_t, std::unique_ptr<OpenTar>> open_;
};

}  // namespace raymill
