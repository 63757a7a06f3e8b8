#include "export/report/sample.h"

#include <fstream>
#include <set>

#include "support/dataset.h"

namespace raymill::test {
namespace {

TEST_CASE("a manifest that is too long to read is sampled evenly, and its counts are estimated") {
    const Scratch scratch;
    const std::filesystem::path out = scratch / "out";
    REQUIRE(run(render_command(out) + Words{"--frames", "0", "--set", "draws=2500"}).code == 0);
    auto record = nlohmann::ordered_json::parse(std::ifstream(out / "manifest.jsonl"));
    record["objects"] = nlohmann::json::array();
    std::ofstream manifest(out / "manifest.jsonl");
    for (int id = 0; id < 30'000; ++id) {
        record["id"] = id;
        record["status"] = id >= 27'000 ? "failed" : "ok";
        manifest << record << '\n';
    }
    manifest.close();
    const StoredDataset dataset(out);

    const RecordSample whole = sample_records(dataset, 900);
    CHECK(whole.done == 27'000);
    CHECK(whole.failures.at("") == FrameSet::range(27'000, 30'000));
    CHECK_FALSE(whole.is_estimate);

    const RecordSample part =
        sample_records(dataset, 900, std::filesystem::file_size(out / "manifest.jsonl") / 5);
    CHECK(part.is_estimate);
    CHECK(static_cast<double>(part.done) == doctest::Approx(27'000).epsilon(0.03));
    CHECK(static_cast<double>(part.failed) == doctest::Approx(3'000).epsilon(0.1));
    for (const RecordSample* sample : {&whole, &part}) {
        std::array<std::set<std::uint64_t>, 3> thirds;
        for (const StoredFrame& frame : sample->frames)
            thirds.at(frame.id / 9'000).insert(frame.id);
        CHECK(sample->frames.size() == 900);
        for (const auto& third : thirds)  // 57 is four standard deviations.
            CHECK(std::abs(static_cast<double>(third.size()) - 300) < 57);
    }
}

}  // namespace
}  // namespace raymill::test
