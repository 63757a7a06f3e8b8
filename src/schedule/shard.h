// Divides frames statically among workers that cannot communicate.
#pragma once

#include "schedule/frame_set.h"

namespace raymill {

// Schedule indices are grouped into bundles of equal size, such as the frames of one asset or one
// tar file. One worker should render a whole bundle.
struct Bundling {
    std::uint64_t size = 1;
    bool may_split = true;

    // Even a bundle that is split is cut only at multiples of this, which is the length of a clip.
    std::uint64_t grain = 1;

    // Returns the same bundling, but with no grain if that would leave some of the workers idle.
    Bundling for_workers(const FrameSet& schedule_indices, std::uint64_t workers) const {
        const bool has_enough = Bundling{grain}.count_in(schedule_indices, 0, workers) >= workers;
        return {size, may_split, has_enough ? grain : 1};
    }

    // Returns the first position of the set, from this one on, at which it may be cut.
    std::uint64_t cut_from(const FrameSet& schedule_indices, std::uint64_t position) const {
        if (position == 0 || grain == 1) return position;
        return schedule_indices.count_below(Bundling{grain}.end_of(schedule_indices[position - 1]));
    }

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
