#include "schedule/shard.h"

#include "base/error.h"
#include "base/text.h"

namespace raymill {

std::uint64_t Bundling::count_in(const FrameSet& schedule_indices, std::uint64_t from,
                                 std::uint64_t most) const {
    if ((schedule_indices.size() - from) / size >= most) return most;
    std::uint64_t count = 0;
    for (; from < schedule_indices.size() && count < most; ++count)
        from = schedule_indices.count_below(end_of(schedule_indices[from]));
    return count;
}

Shard Shard::parse(std::string_view text) {
    const std::vector<std::string_view> parts = split(text, '/');
    const auto index = parse_number<std::uint32_t>(parts.front());
    const auto count = parse_number<std::uint32_t>(parts.back());
    if (parts.size() != 2 || !index || !count || *count == 0)
        throw InputError(excerpt(text) + " is not I/N, as in 3/8");
    if (*index >= *count) {
        throw InputError(excerpt(text) + " is out of range: shards count from 0 to " +
                         std::to_string(*count - 1) + ", and so should the array's indices");
    }
    return {*index, *count};
}

FrameSet Shard::part_of(const FrameSet& schedule_indices, Bundling bundling) const {
    if (count == 1) return schedule_indices;
    const std::uint64_t bundles = bundling.count_in(schedule_indices, 0, 2 * count);
    if (bundling.may_split && (bundling.size == 1 || bundles % count != 0)) {
        const Bundling own = bundling.for_workers(schedule_indices, count);
        const auto start_of = [&](std::uint64_t shard) {
            return own.cut_from(schedule_indices, schedule_indices.size() * shard / count);
        };
        return schedule_indices.slice(start_of(index), start_of(index + 1));
    }

    constexpr std::uint64_t kMostTurns = 4'000'000;
    bundling.size *= schedule_indices.size() / bundling.size / kMostTurns + 1;
    FrameSet part;
    for (std::uint64_t from = 0, turn = 0; from < schedule_indices.size(); ++turn) {
        const std::uint64_t end =
            schedule_indices.count_below(bundling.end_of(schedule_indices[from]));
        const FrameSet own = turn % count == index ? schedule_indices.slice(from, end) : FrameSet();
        for (const FrameSet::Range& range : own.ranges()) part.append(range.first, range.end);
        from = end;
    }
    return part;
}

}  // namespace raymill
