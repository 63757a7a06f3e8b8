#include "cluster/frame_share.h"

#include <set>

#include "support/check.h"
#include "support/statistics.h"

namespace raymill::test {
namespace {

TEST_CASE("the ranks' shares hold every frame once, and no rank comes back to a group") {
    Random random;
    for (int trial = 0; trial < 300; ++trial) {
        const FrameGroups groups{1 + random.bits() % 4, 1 + random.bits() % 12};
        const int ranks = 1 + static_cast<int>(random.bits() % 4);
        const std::uint64_t count = groups.stride * groups.count * (1 + random.bits() % 3);
        const float density = random.unit();
        std::vector<std::uint64_t> done, wanted, taken;
        std::set<std::uint64_t> occupied;
        for (std::uint64_t id = 0; id < count; ++id)
            (random.unit() < density ? done : wanted).push_back(id);
        const FrameSet frames = FrameSet::all(count).without(done);

        std::size_t visits = 0;
        bool in_order = true;
        for (int rank = 0; rank < ranks; ++rank) {
            FrameShare share(frames, groups, rank, ranks);
            std::set<std::uint64_t> visited;
            while (const std::optional<std::uint64_t> id = share.next()) {
                const std::uint64_t group = *id / groups.stride % groups.count;
                visited.insert(group);
                occupied.insert(group);
                in_order = in_order && group == *visited.rbegin();
                taken.push_back(*id);
            }
            visits += visited.size();
        }
        std::sort(taken.begin(), taken.end());
        CHECK(taken == wanted);
        CHECK(in_order);
        if (std::ssize(occupied) >= 2L * ranks) CHECK(visits == occupied.size());
    }
}

}  // namespace
}  // namespace raymill::test
