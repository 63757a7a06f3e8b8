#include "schedule/stage_timings.h"

#include "support/check.h"

namespace raymill::test {
namespace {

TEST_CASE("the summary's bottleneck is the stage that kept devices waiting, or else the GPU") {
    const auto summary = [](double loads, double encoders, double disk, double idle = 0) {
        StageTimings both{1, 1, 1'000'000, 10, 0, 0, 0};
        both.add({1, 1, 500'000, 10, loads, encoders, disk});
        return both.summary(0.25, 10.25 + (loads + encoders + disk) / 2 + idle);
    };
    CHECK(summary(2, 1, 0.5, 1) ==
          "bottleneck: the GPU. Spent 0.25 s starting and 10.00 s rendering, and waited 1.00 s for "
          "loading, 0.50 s for encoding and 0.25 s for the disk, with 1.00 s idle (means of 2 "
          "devices). Traced 1.500 million rays");
    CHECK(summary(9, 8, 0).starts_with("bottleneck: loading"));
    CHECK(summary(8, 9, 0).starts_with("bottleneck: encoding"));
    CHECK(summary(0, 8, 9).starts_with("bottleneck: the disk"));
    CHECK(summary(0, 0, 0, 9).starts_with("bottleneck: too few frames for the number of ranks"));
    CHECK(
        StageTimings{1, 1, 1, 0.1, 0, 0, 0}.summary(0.5, 0.6).starts_with("bottleneck: start-up"));
}

}  // namespace
}  // namespace raymill::test
