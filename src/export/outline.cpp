#include "export/outline.h"

#include <algorithm>
#include <limits>
#include <map>

namespace raymill {
namespace {

using Loop = std::vector<Pixel>;

constexpr std::size_t kMostLoops = 1000;

// Bridges start and end at about this many of the border's pixels.
constexpr std::size_t kBridgeEnds = 400;

// Follows the edges between the mask and the rest, with the mask on the right. Pixels that share a
// corner are connected.
std::vector<Loop> trace_borders(const Mask& mask) {
    const auto has = [&](Pixel p) {
        return mask.has(static_cast<std::uint32_t>(p[0]), static_cast<std::uint32_t>(p[1]));
    };
    std::vector<bool> has_traced_top(mask.flags.size());
    std::vector<Loop> loops;
    for (std::size_t i = 0; i < mask.flags.size(); ++i) {
        if (mask.flags[i] == 0 || has_traced_top[i]) continue;
        const auto index = static_cast<std::int64_t>(i);
        const Pixel start = {mask.left + index % mask.width, mask.top + index / mask.width};
        if (has({start[0], start[1] - 1})) continue;
        constexpr Pixel kRight = {1, 0};
        Loop& loop = loops.emplace_back();
        for (Pixel at = start, way = kRight; loop.empty() || at != start || way != kRight;) {
            if (loop.empty() || loop.back() != at) loop.push_back(at);
            if (way == kRight)
                has_traced_top[static_cast<std::size_t>((at[1] - mask.top) * mask.width + at[0] -
                                                        mask.left)] = true;
            const Pixel ahead = {at[0] + way[0], at[1] + way[1]};
            if (const Pixel aside = {ahead[0] + way[1], ahead[1] - way[0]}; has(aside)) {
                at = aside;
                way = {way[1], -way[0]};
            } else if (has(ahead)) {
                at = ahead;
            } else {
                way = {-way[1], way[0]};
            }
        }
    }
    return loops;
}

struct LoopPoint {
    std::size_t loop = 0, index = 0;

    bool operator<(const LoopPoint& other) const {
        return std::pair(loop, index) < std::pair(other.loop, other.index);
    }
};

using Bridges = std::multimap<LoopPoint, LoopPoint>;

// Returns a spanning tree by Prim's method. Its bridges lead away from the first loop.
Bridges find_bridges(const std::vector<Loop>& loops) {
    struct End {
        LoopPoint point, nearest;
        std::int64_t squared_distance = std::numeric_limits<std::int64_t>::max();
    };
    std::size_t total = 0;
    for (const Loop& loop : loops) total += loop.size();
    const std::size_t step = total / kBridgeEnds + 1;
    std::vector<End> waiting;
    for (std::size_t loop = 1; loop < loops.size(); ++loop) {
        for (std::size_t i = 0; i < loops[loop].size(); i += step) waiting.push_back({{loop, i}});
    }
    Bridges bridges;
    for (std::size_t joined = 0; !waiting.empty();) {
        for (End& end : waiting) {
            const Pixel own = loops[end.point.loop][end.point.index];
            for (std::size_t i = 0; i < loops[joined].size(); i += step) {
                const std::int64_t x = loops[joined][i][0] - own[0];
                const std::int64_t y = loops[joined][i][1] - own[1];
                if (x * x + y * y < end.squared_distance)
                    end = {end.point, {joined, i}, x * x + y * y};
            }
        }
        const End best = *std::ranges::min_element(waiting, {}, &End::squared_distance);
        bridges.emplace(best.nearest, best.point);
        joined = best.point.loop;
        std::erase_if(waiting, [&](const End& end) { return end.point.loop == joined; });
    }
    return bridges;
}

// A corner on a straight line is replaced.
void append_corner(Loop& polygon, Pixel next) {
    if (!polygon.empty() && polygon.back() == next) return;
    if (polygon.size() >= 2) {
        const Pixel a = polygon[polygon.size() - 2], b = polygon.back();
        const Pixel u = {b[0] - a[0], b[1] - a[1]}, v = {next[0] - b[0], next[1] - b[1]};
        if (u[0] * v[1] == u[1] * v[0] && u[0] * v[0] + u[1] * v[1] > 0) polygon.pop_back();
    }
    polygon.push_back(next);
}

// Goes once round a loop, and over each of its bridges and back.
void append_loop(Loop& polygon, const std::vector<Loop>& loops, const Bridges& bridges,
                 LoopPoint start) {
    const Loop& loop = loops[start.loop];
    for (std::size_t i = 0; i < loop.size(); ++i) {
        const LoopPoint point = {start.loop, (start.index + i) % loop.size()};
        append_corner(polygon, loop[point.index]);
        for (auto [bridge, end] = bridges.equal_range(point); bridge != end; ++bridge) {
            append_loop(polygon, loops, bridges, bridge->second);
            append_corner(polygon, loop[point.index]);
        }
    }
    append_corner(polygon, loop[start.index]);
}

}  // namespace

std::vector<Pixel> outline_of(const Mask& mask) {
    std::vector<Loop> loops = trace_borders(mask);
    if (loops.empty()) return {};
    std::ranges::stable_sort(loops, std::greater(), &Loop::size);
    loops.resize(std::min(loops.size(), kMostLoops));
    Loop polygon;
    append_loop(polygon, loops, find_bridges(loops), {});
    const Pixel first = polygon[0];
    polygon.resize(std::max<std::size_t>(polygon.size() - 1, 3), first);
    return polygon;
}

}  // namespace raymill
