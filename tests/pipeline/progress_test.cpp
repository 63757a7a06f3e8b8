#include "pipeline/progress.h"

#include <sstream>

#include "support/check.h"

namespace raymill::test {
namespace {

TEST_CASE("on a terminal, progress is a bar with the rate and the time left") {
    std::ostringstream out;
    Progress(out, 80, 100, 200).update(50, 2);
    CHECK(out.str() ==
          "\r[###############---------------] 150/300 frames, 25.0 frames/s, 0:06 left\x1b[K");

    std::ostringstream narrow;
    Progress(narrow, 15, 100, 200).update(50, 2);
    CHECK(narrow.str() == "\r150/300 frames\x1b[K");
}

TEST_CASE("in a log, progress is a plain line now and then") {
    std::ostringstream out;
    Progress progress(out, 0, 0, 10'000);
    for (std::uint64_t tick = 1; tick <= 120; ++tick)
        progress.update(tick / 10, static_cast<double>(tick) / 10);
    progress.clear();
    CHECK(out.str() ==
          "raymill: 5/10000 frames, 1.0 frames/s, 2:46:35 left\n"
          "raymill: 10/10000 frames, 1.0 frames/s, 2:46:30 left\n");
}

}  // namespace
}  // namespace raymill::test
