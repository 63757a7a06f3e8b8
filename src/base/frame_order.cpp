#include "base/frame_order.h"

#include <algorithm>

namespace raymill {

std::uint64_t FrameOrder::place_of(std::uint64_t id) const {
    const std::uint64_t run = id % span / stride;
    return id / span * span + run % assets * frames_per_asset() + run / assets * stride +
           id % stride;
}

std::uint64_t FrameOrder::id_at(std::uint64_t place) const {
    const std::uint64_t asset = place % span / frames_per_asset();
    const std::uint64_t turn = place % frames_per_asset() / stride;
    return place / span * span + (turn * assets + asset) * stride + place % stride;
}

FrameSet FrameOrder::places_of(const FrameSet& ids) const {
    if (span == stride * assets) return ids;
    std::vector<FrameSet::Range> places;
    for (const FrameSet::Range& range : ids.ranges()) {
        for (std::uint64_t first = range.first, end = 0; first < range.end; first = end) {
            if (first % span == 0 && range.end - first >= span) {
                end = range.end / span * span;
                places.push_back({first, end});
                continue;
            }
            // What a part of one span holds of an asset is one range of places.
            end = std::min(range.end, (first / span + 1) * span);
            const std::uint64_t last_run = (end - 1) / stride;
            for (std::uint64_t run = first / stride;
                 run <= last_run && run < first / stride + assets; ++run) {
                const std::uint64_t own_last = run + (last_run - run) / assets * assets;
                places.push_back({place_of(std::max(first, run * stride)),
                                  place_of(std::min(end, (own_last + 1) * stride) - 1) + 1});
            }
        }
    }
    return FrameSet::of(std::move(places));
}

}  // namespace raymill
