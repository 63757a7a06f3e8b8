#include <set>

#include "base/error.h"
#include "cluster/device_choice.h"
#include "cluster/frame_set.h"
#include "support/check.h"
#include "support/statistics.h"

namespace raymill::test {
namespace {

using Gpus = std::vector<int>;

Machine with_gpus(int count) {
    return {true, false, [count] { return count; }};
}

Machine without_gpu(bool driver, bool slurm) {
    return {driver, slurm, []() -> int { throw RunError("the cause"); }};
}

Gpus choose(const char* request, const Machine& machine, int local_rank = 0, bool alone = true) {
    return choose_gpus(DeviceRequest::parse(request), machine, local_rank, alone);
}

TEST_CASE("a rank takes the GPU of its local rank, whether it sees all or one") {
    for (int rank = 0; rank < 8; ++rank) {
        CHECK(choose("auto", with_gpus(8), rank, false) == Gpus{rank});
        CHECK(choose("cuda", with_gpus(1), rank, false) == Gpus{0});
        CHECK(choose("cuda:5,2", with_gpus(8), rank, false) == Gpus{rank % 2 == 0 ? 5 : 2});
    }
    CHECK(choose("cuda:1,3", with_gpus(4)) == Gpus{1, 3});
    CHECK(failure([] { choose("cuda:4", with_gpus(4)); }) ==
          has("there is no GPU 4: this process sees 4 GPUs"));
}

TEST_CASE("auto uses the CPU only where there is no driver and no Slurm job") {
    CHECK(choose("auto", without_gpu(false, false)).empty());
    CHECK(choose("cpu", without_gpu(true, true)).empty());
    CHECK(failure([] { choose("auto", without_gpu(true, false)); }) ==
          has("no usable GPU: the cause"));
    CHECK(failure([] { choose("auto", without_gpu(false, true)); }) ==
          has("Did the Slurm job ask for one"));
    CHECK(failure([] { choose("cuda", without_gpu(false, false)); }) ==
          has("no usable GPU: the cause"));
}

TEST_CASE("a malformed device or frame list is refused") {
    for (const char* text : {"gpu", "cuda:", "cuda:-1", "cuda:1,", "cuda:1,1", "cpu:0", ""}) {
        CHECK(refusal([&] { DeviceRequest::parse(text); }) != "accepted");
    }
    for (const char* text :
         {"a", "1-", "-1", "5-3", "1,,2", "1-2-3", "1.5", "99999999999999999999"}) {
        CHECK(refusal([&] { FrameSet::parse(text); }) != "accepted");
    }
}

TEST_CASE("a frame set behaves as a set of ids") {
    CHECK(FrameSet::parse("40, 0-9,5-12,13").to_string() == "0-13,40");
    CHECK(FrameSet::all(4'000'000'000).without({7})[3'999'999'998] == 3'999'999'999);
    Random random;
    for (int trial = 0; trial < 200; ++trial) {
        std::set<std::uint64_t> expected;
        std::set<std::uint64_t> done;
        std::string text;
        for (int i = 0; i < 5; ++i) {
            const std::uint64_t first = random.bits() % 50;
            const std::uint64_t last = first + random.bits() % 8;
            text += (i == 0 ? "" : ",") + std::to_string(first) + "-" + std::to_string(last);
            for (std::uint64_t id = first; id <= last; ++id) expected.insert(id);
        }
        for (int i = 0; i < 25; ++i) done.insert(random.bits() % 60);
        std::erase_if(expected, [&](std::uint64_t id) { return done.contains(id); });
        const FrameSet set =
            FrameSet::parse(FrameSet::parse(text).without({done.begin(), done.end()}).to_string());
        std::vector<std::uint64_t> ids(set.size());
        for (std::size_t i = 0; i < ids.size(); ++i) ids[i] = set[i];
        CHECK(ids == std::vector(expected.begin(), expected.end()));
    }
}

}  // namespace
}  // namespace raymill::test
