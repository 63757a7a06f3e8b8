#pragma once

#include "cluster/frame_set.h"

namespace raymill {

// Frame `id` is of group id / stride % count. A group's frames share an asset.
struct FrameGroups {
    std::uint64_t stride = 1;
    std::uint64_t count = 1;
};

// One rank's part of a set of frames, group after group, so that it loads no asset twice. Ranks
// take whole groups in turn when there are enough for all, and otherwise single frames.
class FrameShare {
  public:
    FrameShare(const FrameSet& frames, FrameGroups groups, int rank, int ranks);

    std::optional<std::uint64_t> next();

  private:
    std::optional<std::uint64_t> first_of(std::uint64_t group, std::uint64_t from) const;

    const FrameSet& frames_;
    FrameGroups groups_;
    std::uint64_t rank_, ranks_;
    bool takes_groups_ = false;
    std::uint64_t group_ = 0;
    std::uint64_t from_ = 0;  // the least id that is still to come in that group
    std::uint64_t turns_ = 0;
};

}  // namespace raymill
