#include "base/file.h"
#include "support/dataset.h"

namespace raymill::test {
namespace {

using nlohmann::json;

const Words kTinyExample = with_set({"render.width=24", "render.height=16", "render.spp=2"});

std::vector<json> lines_of(const std::string& text) {
    std::istringstream stream(text);
    std::vector<json> lines;
    for (std::string line; std::getline(stream, line);) lines.push_back(json::parse(line));
    return lines;
}

// Whether `whole` has every field of `part`.
bool includes(const json& whole, const json& part) {
    const json fields = whole.flatten();
    const json wanted = part.flatten();
    return std::all_of(wanted.items().begin(), wanted.items().end(), [&](const auto& field) {
        return fields.contains(field.key()) && fields[field.key()] == field.value();
    });
}

TEST_CASE("each example renders what plan says, and a frame's lone job gives the same files") {
    for (const std::string name : {"object_list", "nerf_synthetic", "relighting", "denoiser_pairs",
                                   "detection", "showcase", "room", "intrinsic"}) {
        CAPTURE(name);
        const Scratch scratch;
        const Words job = Words{"configs/" + name + ".json"} + kTinyExample;
        const Words frames = {"--frames", "0,11"};
        const Finished plan = run(Words{program(), "plan"} + job + frames);
        REQUIRE(plan.code == 0);
        CHECK(plan.err == has("raymill: 2 of "));
        const Finished render = run(
            Words{program(), "render", "-o", scratch / "out", "--device", "cpu"} + job + frames);
        REQUIRE(render.code == 0);
        CHECK(render.err.find("warning") == std::string::npos);
        const std::vector<json> records = read_manifest(scratch / "out");
        const json planned = lines_of(plan.out).at(1);
        CHECK(planned["camera"]["K"].size() == 3);
        CHECK(includes(records.at(1), planned));

        const Rendered lone(Backend::cpu, run(Words{program(), "plan", "--scene", "11"} + job).out);
        REQUIRE(lone.records.size() == 1);
        CHECK(lone.records[0]["objects"] == records[1]["objects"]);
        for (const auto& file : records[1]["files"].items())
            CHECK(lone.records[0]["files"][file.key()]["checksum"] == file.value()["checksum"]);
    }
}

TEST_CASE("the summary counts frames and files, and bounds the disk space") {
    const Scratch scratch;
    const Words job = Words{"configs/relighting.json", "--set", "views.count=2"} + kTinyExample;
    const json summary = json::parse(run(Words{program(), "plan", "--summary"} + job).out);
    CHECK(includes(summary, json::parse(R"({"frames": 24, "variants": 12, "views": 2, "files": 120,
                                           "axes": {"environment.file": 3, "objects.subject.file": 4}})")));
    REQUIRE(run(Words{program(), "render", "-o", scratch / "out", "--device", "cpu"} + job).code ==
            0);
    double bytes = 0;
    for (const auto& file : files_below(scratch / "out"))
        bytes += static_cast<double>(file.second.size());
    CHECK(bytes < summary["bytes"]["uncompressed"].get<double>());
    CHECK(std::log2(bytes / summary["bytes"]["typical"].get<double>()) == near(0, 1));
}

TEST_CASE("plan opens an asset only to fit it, and then tells of one that is bad") {
    const Words plan = Words{program(), "plan", "configs/object_list.json", "--frames", "0"} +
                       with_set({R"(parameters."objects.subject.file".each=["gone.glb"])"});
    CHECK(run(plan).code == 0);
    const Finished fitted = run(plan + with_set({"views.distance=fit"}));
    CHECK(fitted.code == 3);
    CHECK(lines_of(fitted.out).at(0)["error"].get<std::string>() == has("gone.glb"));
    for (const char* id : {"48", "0-1", "x"})
        CHECK(run({program(), "plan", "configs/object_list.json", "--scene", id}).code == 2);
}

}  // namespace
}  // namespace raymill::test
