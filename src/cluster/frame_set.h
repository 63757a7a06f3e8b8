#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace raymill {

// A set of frame ids, kept as ranges, so that its size in memory does not follow the job's.
class FrameSet {
  public:
    // The ids from 0 up to, but not including, `count`.
    static FrameSet all(std::uint64_t count);

    // From "0-9,40", in any order; "" is the empty set. Throws an InputError.
    static FrameSet parse(std::string_view text);

    std::string to_string() const;

    std::uint64_t size() const { return ranges_.empty() ? 0 : ranges_.back().ids_so_far; }

    // The id with `index` smaller ones in the set.
    std::uint64_t operator[](std::uint64_t index) const;

    // The least id in the set that is not below `id`.
    std::optional<std::uint64_t> first_from(std::uint64_t id) const;

    // `ids` must be sorted.
    FrameSet without(const std::vector<std::uint64_t>& ids) const;

  private:
    struct Range {
        std::uint64_t first, end;
        std::uint64_t ids_so_far;  // this range's included
    };

    // Calls must come in the order of `first`.
    void append(std::uint64_t first, std::uint64_t end);

    std::vector<Range> ranges_;
};

}  // namespace raymill
