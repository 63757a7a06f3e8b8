#include "schedule/frame_set.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace raymill {

FrameSet FrameSet::range(std::uint64_t first, std::uint64_t end) {
    FrameSet set;
    set.append(first, end);
    return set;
}

FrameSet FrameSet::of(std::vector<Range> ranges) {
    std::sort(ranges.begin(), ranges.end(),
              [](const Range& a, const Range& b) { return a.first < b.first; });
    FrameSet set;
    for (const Range& range : ranges) set.append(range.first, range.end);
    return set;
}

FrameSet FrameSet::parse(std::string_view text) {
    if (text.empty()) return {};
    std::vector<Range> ranges;
    for (const std::string_view part : split(text, ',')) {
        const std::vector<std::string_view> ends = split(part, '-');
        const auto first = parse_number<std::int64_t>(trim(ends.front()));
        const auto last = parse_number<std::int64_t>(trim(ends.back()));
        if (ends.size() > 2 || !first || !last || *first > *last) {
            throw InputError(excerpt(part) + " is neither an id nor a rising range, as in 0-9,40");
        }
        ranges.push_back(
            {static_cast<std::uint64_t>(*first), static_cast<std::uint64_t>(*last) + 1});
    }
    return of(std::move(ranges));
}

std::string FrameSet::to_string() const {
    std::string text;
    for (const Range& range : ranges_) {
        text.append(text.empty() ? "" : ",").append(std::to_string(range.first));
        if (range.end - range.first > 1) text.append("-").append(std::to_string(range.end - 1));
    }
    return text;
}

std::uint64_t FrameSet::count_below(std::uint64_t number) const {
    const auto range = std::partition_point(ranges_.begin(), ranges_.end(),
                                            [number](const Range& r) { return r.end <= number; });
    return range == ranges_.end() ? size()
                                  : range->so_far - (range->end - std::max(range->first, number));
}

std::vector<FrameSet::Range>::const_iterator FrameSet::range_with(std::uint64_t index) const {
    return std::partition_point(ranges_.begin(), ranges_.end(),
                                [index](const Range& r) { return r.so_far <= index; });
}

std::uint64_t FrameSet::operator[](std::uint64_t index) const {
    const auto range = range_with(index);
    return range->end - (range->so_far - index);
}

FrameSet FrameSet::slice(std::uint64_t from, std::uint64_t end) const {
    FrameSet part;
    for (auto range = range_with(from); range != ranges_.end() && from < end;
         from = range++->so_far) {
        const std::uint64_t first = range->end - (range->so_far - from);
        part.append(first, first + (std::min(end, range->so_far) - from));
    }
    return part;
}

FrameSet FrameSet::operator|(const FrameSet& other) const {
    std::vector<Range> both = ranges_;
    both.insert(both.end(), other.ranges_.begin(), other.ranges_.end());
    return of(std::move(both));
}

FrameSet FrameSet::operator-(const FrameSet& other) const {
    FrameSet rest;
    auto hole = other.ranges_.begin();
    for (const Range& range : ranges_) {
        std::uint64_t first = range.first;
        for (; hole != other.ranges_.end() && hole->first < range.end; ++hole) {
            rest.append(first, hole->first);
            first = std::max(first, hole->end);
            if (hole->end > range.end) break;
        }
        rest.append(first, range.end);
    }
    return rest;
}

std::string FrameSet::to_short_string() const {
    const std::string text = to_string();
    return text.size() <= 60 ? text : text.substr(0, text.rfind(',', 60)) + ",...";
}

void FrameSet::append(std::uint64_t first, std::uint64_t end) {
    if (first >= end) return;
    if (ranges_.empty() || first > ranges_.back().end) {
        ranges_.push_back({first, end, size() + end - first});
    } else if (Range& last = ranges_.back(); end > last.end) {
        last.so_far += end - last.end;
        last.end = end;
    }
}

std::uint64_t FrameOrder::schedule_index_of(std::uint64_t id) const {
    const std::uint64_t run = id % span / stride;
    return id / span * span + run % assets * frames_per_asset() + run / assets * stride +
           id % stride;
}

std::uint64_t FrameOrder::id_at(std::uint64_t schedule_index) const {
    const std::uint64_t asset = schedule_index % span / frames_per_asset();
    const std::uint64_t turn = schedule_index % frames_per_asset() / stride;
    return schedule_index / span * span + (turn * assets + asset) * stride +
           schedule_index % stride;
}

FrameSet FrameOrder::schedule_indices_of(const FrameSet& ids) const {
    if (span == stride * assets) return ids;
    std::vector<FrameSet::Range> schedule_indices;
    for (const FrameSet::Range& range : ids.ranges()) {
        for (std::uint64_t first = range.first, end = 0; first < range.end; first = end) {
            if (first % span == 0 && range.end - first >= span) {
                end = range.end / span * span;
                schedule_indices.push_back({first, end});
                continue;
            }
            // Within a part of one span, the frames of each asset form one range of schedule
            // indices.
            end = std::min(range.end, (first / span + 1) * span);
            const std::uint64_t last_run = (end - 1) / stride;
            for (std::uint64_t run = first / stride;
                 run <= last_run && run < first / stride + assets; ++run) {
                const std::uint64_t own_last = run + (last_run - run) / assets * assets;
                schedule_indices.push_back(
                    {schedule_index_of(std::max(first, run * stride)),
                     schedule_index_of(std::min(end, (own_last + 1) * stride) - 1) + 1});
            }
        }
    }
    return FrameSet::of(std::move(schedule_indices));
}

}  // namespace raymill
