#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace raymill {

// A set of frame numbers, kept as ranges, so that its size in memory does not follow the job's.
class FrameSet {
  public:
    struct Range {
        std::uint64_t first, end;
        std::uint64_t so_far = 0;  // in the set, this range's included

        bool operator==(const Range&) const = default;
    };

    // From `first` up to, but not including, `end`.
    static FrameSet range(std::uint64_t first, std::uint64_t end);
    static FrameSet all(std::uint64_t count) { return range(0, count); }

    // In any order; they may overlap.
    static FrameSet of(std::vector<Range> ranges);

    // From "0-9,40", in any order; "" is the empty set. Throws an InputError.
    static FrameSet parse(std::string_view text);

    std::string to_string() const;

    // Calls must come in the order of `first`.
    void append(std::uint64_t first, std::uint64_t end);

    const std::vector<Range>& ranges() const { return ranges_; }
    bool empty() const { return ranges_.empty(); }
    std::uint64_t size() const { return empty() ? 0 : ranges_.back().so_far; }
    std::uint64_t count_below(std::uint64_t number) const;
    bool contains(std::uint64_t number) const {
        return count_below(number + 1) > count_below(number);
    }

    // The member with `index` smaller ones in the set.
    std::uint64_t operator[](std::uint64_t index) const;

    // The members with indices from `from` up to `end`.
    FrameSet slice(std::uint64_t from, std::uint64_t end) const;

    // Those from `first` up to `end`.
    FrameSet within(std::uint64_t first, std::uint64_t end) const {
        return slice(count_below(first), count_below(end));
    }

    FrameSet operator|(const FrameSet& other) const;
    FrameSet operator-(const FrameSet& other) const;
    FrameSet operator&(const FrameSet& other) const { return *this - (*this - other); }
    bool operator==(const FrameSet&) const = default;

  private:
    std::vector<Range>::const_iterator range_with(std::uint64_t index) const;

    std::vector<Range> ranges_;
};

// The order in which frames are rendered and packed. A frame's *place* is its number in that order.
// Within each span of ids, the frames of one asset become neighbours, and are otherwise in the
// order of their ids.
struct FrameOrder {
    std::uint64_t stride = 1;  // frame `id` is of asset id / stride % assets
    std::uint64_t assets = 1;
    std::uint64_t span = 1;  // a multiple of stride * assets

    std::uint64_t frames_per_asset() const { return span / assets; }

    std::uint64_t schedule_index_of(std::uint64_t id) const;
    std::uint64_t id_at(std::uint64_t schedule_index) const;
    FrameSet schedule_indices_of(const FrameSet& ids) const;
};

}  // namespace raymill
