#pragma once

#include <memory>

#include "dataset/write/store.h"

namespace raymill {

// Packs frames into WebDataset tar files. A tar is committed as a whole, when the last of this
// process's frames for it has come. The frames that an earlier version of it holds are carried
// over.
class TarStore : public MemberStore {
  public:
    // Gives the places, in the tar of this one, that this process is to render.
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
