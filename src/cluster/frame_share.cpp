#include "cluster/frame_share.h"

namespace raymill {

FrameShare::FrameShare(const FrameSet& frames, FrameGroups groups, int rank, int ranks)
    : frames_(frames),
      groups_(groups),
      rank_(static_cast<std::uint64_t>(rank)),
      ranks_(static_cast<std::uint64_t>(ranks)) {
    std::uint64_t occupied = 0;
    for (std::uint64_t group = 0; group < groups_.count && !takes_groups_; ++group)
        takes_groups_ = first_of(group, 0) && ++occupied >= 2 * ranks_;
}

std::optional<std::uint64_t> FrameShare::next() {
    while (group_ < groups_.count) {
        const std::optional<std::uint64_t> id = first_of(group_, from_);
        const bool is_new_turn = !takes_groups_ || from_ == 0;
        const bool is_mine = id && (!is_new_turn || turns_++ % ranks_ == rank_);
        if (id && (is_mine || !takes_groups_)) {
            from_ = *id + 1;
            if (is_mine) return id;
        } else {
            ++group_;
            from_ = 0;
        }
    }
    return std::nullopt;
}

std::optional<std::uint64_t> FrameShare::first_of(std::uint64_t group, std::uint64_t from) const {
    while (const std::optional<std::uint64_t> id = frames_.first_from(from)) {
        const std::uint64_t run = *id / groups_.stride;
        const std::uint64_t runs_to_go =
            (group + groups_.count - run % groups_.count) % groups_.count;
        if (runs_to_go == 0) return id;
        from = (run + runs_to_go) * groups_.stride;
    }
    return std::nullopt;
}

}  // namespace raymill
