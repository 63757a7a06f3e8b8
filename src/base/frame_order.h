#pragma once

#include "base/frame_set.h"

namespace raymill {

// The order in which frames are rendered and packed. A frame's *place* is its number in that order.
// Within each span of ids, the frames of one asset become neighbours, and are otherwise in the
// order of their ids.
struct FrameOrder {
    std::uint64_t stride = 1;  // frame `id` is of asset id / stride % assets
    std::uint64_t assets = 1;
    std::uint64_t span = 1;  // a multiple of stride * assets

    std::uint64_t frames_per_asset() const { return span / assets; }

    std::uint64_t place_of(std::uint64_t id) const;
    std::uint64_t id_at(std::uint64_t place) const;
    FrameSet places_of(const FrameSet& ids) const;
};

}  // namespace raymill
