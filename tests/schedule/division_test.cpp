// Tests of frame sets, frame orders and shards, checked against standard containers.
#include <set>

#include "schedule/frame_set.h"
#include "schedule/shard.h"
#include "support/check.h"
#include "support/statistics.h"

namespace raymill::test {
namespace {

using Members = std::set<std::uint64_t>;

Members members_of(const FrameSet& set) {
    Members members;
    for (std::uint64_t i = 0; i < set.size(); ++i) members.insert(set[i]);
    return members;
}

FrameSet random_set(Random& random, std::uint64_t limit, Members& members) {
    std::string text;
    for (int i = 0; i < 4; ++i) {
        const std::uint64_t first = random.bits() % limit;
        const std::uint64_t last = std::min(first + random.bits() % (limit / 3 + 1), limit - 1);
        text += (i == 0 ? "" : ",") + std::to_string(first) + "-" + std::to_string(last);
        for (std::uint64_t id = first; id <= last; ++id) members.insert(id);
    }
    return FrameSet::parse(FrameSet::parse(text).to_string());
}

Members filtered(const Members& members, const std::function<bool(std::uint64_t)>& keep) {
    Members kept;
    std::copy_if(members.begin(), members.end(), std::inserter(kept, kept.end()), keep);
    return kept;
}

TEST_CASE("a frame set behaves as a set of ids") {
    CHECK(FrameSet::parse("40, 0-9,5-12,13").to_string() == "0-13,40");
    CHECK((FrameSet::all(4'000'000'000) - FrameSet::range(7, 8))[3'999'999'998] == 3'999'999'999);
    Random random;
    for (int trial = 0; trial < 200; ++trial) {
        Members in_a, in_b;
        const FrameSet a = random_set(random, 50, in_a);
        const FrameSet b = random_set(random, 50, in_b);
        CHECK(members_of(a) == in_a);
        CHECK(members_of(a - b) == filtered(in_a, [&](auto id) { return !in_b.contains(id); }));
        CHECK(members_of(a & b) == filtered(in_a, [&](auto id) { return b.contains(id); }));
        CHECK(members_of(a.within(12, 31)) ==
              filtered(in_a, [](auto id) { return id >= 12 && id < 31; }));
        in_a.merge(in_b);
        CHECK(members_of(a | b) == in_a);
    }
}

TEST_CASE("a frame order groups each asset's frames, and maps sets as it maps single ids") {
    Random random;
    for (int trial = 0; trial < 300; ++trial) {
        FrameOrder order{1 + random.bits() % 4, 1 + random.bits() % 5, 1 + random.bits() % 3};
        order.span *= order.stride * order.assets;
        Members ids, schedule_indices;
        const FrameSet set = random_set(random, 4 * order.span, ids);
        bool is_sound = true;
        for (const std::uint64_t id : ids) {
            const std::uint64_t schedule_index =
                *schedule_indices.insert(order.schedule_index_of(id)).first;
            is_sound = is_sound && order.id_at(schedule_index) == id &&
                       schedule_index / order.frames_per_asset() % order.assets ==
                           id / order.stride % order.assets;
        }
        CHECK(is_sound);
        CHECK(members_of(order.schedule_indices_of(set)) == schedule_indices);
    }
}

TEST_CASE(
    "shards hold every frame once, are balanced, and keep bundles whole when there are enough") {
    Random random;
    for (int trial = 0; trial < 300; ++trial) {
        const Bundling bundling{1 + random.bits() % 6, trial % 3 > 0};
        const std::uint64_t bundles = 1 + random.bits() % 20;
        const std::uint64_t count = 1 + random.bits() % 6;
        const FrameSet all = FrameSet::all(bundles * bundling.size);
        const bool is_whole = !bundling.may_split || bundles >= 2 * count || bundles % count == 0;
        FrameSet seen;
        Members sizes;
        std::uint64_t touched = 0;
        for (std::uint64_t index = 0; index < count; ++index) {
            const FrameSet part = Shard{index, count}.part_of(all, bundling);
            CHECK((seen & part).empty());
            seen = seen | part;
            sizes.insert(part.size());
            touched += bundling.count_in(part, 0, 99);
        }
        CHECK(seen == all);
        CHECK(*sizes.rbegin() - *sizes.begin() <= (is_whole ? bundling.size : 1));
        if (is_whole) CHECK(touched == bundles);
    }
    for (const char* text : {"", "1", "8/8", "-1/8", "1/0", "1/2/3", "/8", "a/b"})
        CHECK(refusal([&] { Shard::parse(text); }) != "accepted");
}

}  // namespace
}  // namespace raymill::test
