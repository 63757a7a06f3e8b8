// Dividing frames among workers that cannot talk to each other.
#pragma once

#include "schedule/frame_set.h"

namespace raymill {

// Places come in bundles of one size, such as an asset's frames or a tar file's, which one worker
// should render.
struct Bundling {
    std::uint64_t size = 1;
    bool may_split = true;

    std::uint64_t start_of(std::uint64_t schedule_index) const {
        return schedule_index / size * size;
    }
    std::uint64_t end_of(std::uint64_t schedule_index) const {
        return start_of(schedule_index) + size;
    }

    // How many the set has a part of, from this index on.
    std::uint64_t count_in(const FrameSet& schedule_indices, std::uint64_t from,
                           std::uint64_t most) const;
};

struct Shard {
    std::uint64_t index = 0;
    std::uint64_t count = 1;

    // From "3/8". Throws an InputError.
    static Shard parse(std::string_view text);

    // Shards take bundles in turn, since neighbours in a list often cost the same. With too few for
    // that to be even, each takes one stretch of frames.
    FrameSet part_of(const FrameSet& schedule_indices, Bundling bundling) const;
};

}  // namespace raymill
