#include "cluster/frame_set.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace raymill {

FrameSet FrameSet::all(std::uint64_t count) {
    FrameSet set;
    set.append(0, count);
    return set;
}

FrameSet FrameSet::parse(std::string_view text) {
    FrameSet set;
    if (text.empty()) return set;
    std::vector<std::pair<std::uint64_t, std::uint64_t>> ranges;
    for (const std::string_view part : split(text, ',')) {
        const std::vector<std::string_view> ends = split(part, '-');
        const auto first = parse_number<std::int64_t>(trim(ends.front()));
        const auto last = parse_number<std::int64_t>(trim(ends.back()));
        if (ends.size() > 2 || !first || !last || *first > *last) {
            throw InputError(excerpt(part) + " is neither an id nor a rising range, as in 0-9,40");
        }
        ranges.emplace_back(*first, static_cast<std::uint64_t>(*last) + 1);
    }
    std::sort(ranges.begin(), ranges.end());
    for (const auto& [first, end] : ranges) set.append(first, end);
    return set;
}

std::string FrameSet::to_string() const {
    std::string text;
    for (const Range& range : ranges_) {
        text.append(text.empty() ? "" : ",").append(std::to_string(range.first));
        if (range.end - range.first > 1) text.append("-").append(std::to_string(range.end - 1));
    }
    return text;
}

std::uint64_t FrameSet::operator[](std::uint64_t index) const {
    const auto range = std::partition_point(
        ranges_.begin(), ranges_.end(), [index](const Range& r) { return r.ids_so_far <= index; });
    return range->end - (range->ids_so_far - index);
}

std::optional<std::uint64_t> FrameSet::first_from(std::uint64_t id) const {
    const auto range = std::partition_point(ranges_.begin(), ranges_.end(),
                                            [id](const Range& r) { return r.end <= id; });
    if (range == ranges_.end()) return std::nullopt;
    return std::max(range->first, id);
}

FrameSet FrameSet::without(const std::vector<std::uint64_t>& ids) const {
    FrameSet rest;
    for (const Range& range : ranges_) {
        std::uint64_t first = range.first;
        for (auto id = std::lower_bound(ids.begin(), ids.end(), first);
             id != ids.end() && *id < range.end; ++id) {
            rest.append(first, *id);
            first = *id + 1;
        }
        rest.append(first, range.end);
    }
    return rest;
}

void FrameSet::append(std::uint64_t first, std::uint64_t end) {
    if (first >= end) return;
    if (ranges_.empty() || first > ranges_.back().end) {
        ranges_.push_back({first, end, size() + end - first});
    } else if (Range& last = ranges_.back(); end > last.end) {
        last.ids_so_far += end - last.end;
        last.end = end;
    }
}

}  // namespace raymill
