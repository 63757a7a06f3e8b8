#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace raymill {

// A set of frame ids or schedule indices. It is stored as ranges, so that its memory does not grow
// with the job.
class FrameSet {
  public:
    struct Range {
        std::uint64_t first, end;
        std::uint64_t so_far = 0;  // Number of elements in this range and all earlier ones.

        bool operator==(const Range&) const = default;
    };

    // Returns the half-open range [first, end).
    static FrameSet range(std::uint64_t first, std::uint64_t end);
    static FrameSet all(std::uint64_t count) { return range(0, count); }

    // Returns the union of ranges, which may overlap and come in any order.
    static FrameSet of(std::vector<Range> ranges);

    // Parses a list such as "0-9,40", in any order. "" is the empty set. Throws an InputError.
    static FrameSet parse(std::string_view text);

    std::string to_string() const;

    // Returns the start of that text, for a message.
    std::string to_short_string() const;

    // Adds [first, end) to the set. Calls must come in the order of `first`.
    void append(std::uint64_t first, std::uint64_t end);

    const std::vector<Range>& ranges() const { return ranges_; }
    bool empty() const { return ranges_.empty(); }
    std::uint64_t size() const { return empty() ? 0 : ranges_.back().so_far; }
    std::uint64_t count_below(std::uint64_t number) const;
    bool contains(std::uint64_t number) const {
        return count_below(number + 1) > count_below(number);
    }

    // Returns the element at position `index` in ascending order.
    std::uint64_t operator[](std::uint64_t index) const;

    // Returns the elements at the positions [from, end).
    FrameSet slice(std::uint64_t from, std::uint64_t end) const;

    // Returns the elements whose values lie in [first, end).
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

// The order in which frames are rendered and packed. A frame's *schedule index* is its position in
// this order. Within each span of ids, the frames of one asset become neighbours, and otherwise
// keep the order of their ids.
struct FrameOrder {
    std::uint64_t stride = 1;  // Frame `id` shows asset id / stride % assets.
    std::uint64_t assets = 1;
    std::uint64_t span = 1;  // a multiple of stride * assets

    std::uint64_t frames_per_asset() const { return span / assets; }

    std::uint64_t schedule_index_of(std::uint64_t id) const;
    std::uint64_t id_at(std::uint64_t schedule_index) const;
    FrameSet schedule_indices_of(const FrameSet& ids) const;
};

}  // namespace raymill
