// Divides frames statically among workers that cannot communicate.
#pragma once

#include "schedule/frame_set.h"

namespace raymill {

// Schedule indices are grouped into bundles of equal size, such as the frames of one asset or one
// tar file. One worker should render a whole bundle.
struct Bundling {
    std::uint64_t size = 1;
    bool may_split = true;

    std::uint64_t start_of(std::uint64_t schedule_index) const {
        return schedule_index / size * size;
    }
    std::uint64_t end_of(std::uint64_t schedule_index) const {
        return start_of(schedule_index) + size;
    }

    // Counts the bundles that the set's elements touch from position `from` on, up to a limit of
    // `most`.
    std::uint64_t count_in(const FrameSet& schedule_indices, std::uint64_t from,
                           std::uint64_t most) const;
};

struct Shard {
    std::uint64_t index = 0;
    std::uint64_t count = 1;

    // Parses text such as "3/8". Throws an InputError.
    static Shard parse(std::string_view text);

    // Shards take bundles round-robin, since neighbours in a list often cost the same. If there are
    // too few bundles to balance that way, each shard takes one contiguous range of frames.
    FrameSet part_of(const FrameSet& schedule_indices, Bundling bundling) const;
};

}  // namespace raymill
