// Tests of shards, tar files, and the status and merge commands.
#include <fstream>
#include <list>

#include "base/file.h"
#include "support/assets.h"

namespace raymill::test {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

Words shard(int index, int count) {
    return {"--shard", std::to_string(index) + '/' + std::to_string(count)};
}

void alter(const fs::path& file, std::streamoff at) {
    std::fstream stream(file, std::ios::in | std::ios::out | std::ios::binary);
    const auto byte = static_cast<char>(stream.seekg(at).get() ^ 1);
    stream.seekp(at).put(byte);
}

TEST_CASE(
    "a shard that starts late renders only its frames, and the last shard writes the manifest") {
    const AssetJob job;
    for (const int index : {2, 0})
        REQUIRE(run(job.inject_fault() + job.render() + shard(index, 3)).code == 0);
    CHECK_FALSE(exists(job.out / "manifest.jsonl"));
    CHECK(
        job.status() ==
        json::parse(
            R"({"frames": 42, "done": 30, "failed": 0, "missing": 12, "missing_ids": "3-5,12-14,24-26,33-35",
                                          "failures": [], "suspect_ids": "", "manifest_is_current": false, "exit": 0})"));
    fs::rename(job.scratch / "in", job.scratch / "away");
    CHECK(run({program(), "merge", job.out}).err == has("has 30 of 42 frames"));
    CHECK(job.status()["manifest_is_current"] == true);
    fs::rename(job.scratch / "away", job.scratch / "in");

    CHECK(run(job.render() + shard(0, 3)).err == has("nothing to render"));
    REQUIRE(run(job.inject_fault() + job.render() + shard(1, 3)).code == 0);
    job.check_whole();
    CHECK(job.times_rendered() == 42);
    std::string loads = read_file(job.scratch / "loads");
    std::erase(loads, '\n');
    // Each shard loads its assets in parallel, so their order within the shard is arbitrary.
    for (const auto& [first, end] : {std::pair{0, 2}, {2, 5}, {5, 7}})
        std::sort(loads.begin() + first, loads.begin() + end);
    CHECK(loads == "cfadgbe");
    for (const char* command : {"status", "merge"})
        CHECK(run({program(), command, job.scratch / "in"}).code == 2);
}

TEST_CASE("shards that start and end together leave a complete manifest") {
    const AssetJob job;
    for (int round = 0; round < 6; ++round) {
        const std::string folder = std::to_string(round);
        std::list<Process> shards;
        for (int index = 0; index < 7; ++index)
            shards.emplace_back(job.render(folder) + shard(index, 7));
        for (Process& process : shards) {
            const Finished finished = process.wait();
            CHECK_MESSAGE(finished.code == 0, finished.err);
        }
        job.check_whole(folder);
        CHECK(job.times_rendered(folder) == 42);
    }
}

TEST_CASE("a manifest that another shard writes while this one looks for it is no error") {
    const AssetJob job;
    const Words appears = {"FAULT_APPEARS=" + (job.out / "manifest.jsonl").string()};
    const Finished finished = run(appears + job.inject_fault() + job.render());
    REQUIRE_MESSAGE(finished.code == 0, finished.err);
    job.check_whole();
}

TEST_CASE("a Slurm array task is refused unless --shard or --frames names its frames") {
    const AssetJob job;
    const Words task = {"SLURM_ARRAY_TASK_ID=2", "SLURM_ARRAY_TASK_MAX=9"};
    const Finished refused = run(task + job.render());
    CHECK(refused.code == 2);
    CHECK(refused.err == has("--shard $SLURM_ARRAY_TASK_ID/10"));
    CHECK_FALSE(exists(job.out));
    CHECK(run(task + job.render() + Words{"--frames", "2", "--set", "frames_per_tar=6"}).code == 2);
    CHECK(run(task + job.render() + Words{"--frames", "2"}).code == 0);
}

TEST_CASE(
    "status --verify finds missing, truncated and altered files, and --mark redoes just their "
    "frames") {
    const AssetJob job;
    REQUIRE(run(job.render()).code == 0);
    CHECK(job.status({"--verify"})["exit"] == 0);
    fs::remove(job.out / "color/000/000/000000003.exr");
    fs::resize_file(job.out / "instance/000/000/000000005.png", 9);
    alter(job.out / "color/000/000/000000040.exr", 400);
    const auto before = files_below(job.out);
    const json status = job.status({"--verify"});
    CHECK(status["exit"] == 3);
    CHECK(status["missing_ids"] == "3,5,40");
    CHECK(status["damaged"][0]["problem"] == "is missing");
    CHECK(status["damaged"][1]["problem"].get<std::string>() == has("is truncated, to 9 of"));
    CHECK(status["damaged"][2] ==
          json{{"path", "color/000/000/000000040.exr"}, {"problem", "is altered"}, {"ids", "40"}});
    CHECK(files_below(job.out) == before);

    CHECK(run({program(), "status", job.out, "--verify", "--mark"}).out ==
          has("damaged: color/000/000/000000040.exr is altered"));
    CHECK(read_manifest(job.out).size() == 39);
    CHECK(run(job.render()).err == has("rendered 3 frames"));
    job.check_whole();
    CHECK(job.status({"--verify"})["exit"] == 0);
}

AssetJob packed_job() {
    return AssetJob({"a", "b", "c", "d", "e"}, {"frames_per_tar=14", "draws=2"});
}

TEST_CASE("tar files hold whole assets, each frame once, at the offsets that the manifest gives") {
    const AssetJob job = packed_job();
    REQUIRE(run(mpirun(3) + job.render()).code == 0);
    job.check_whole();
    REQUIRE(run(job.render("loose") + with_set({"frames_per_tar=null"})).code == 0);
    const std::vector<json> loose = read_manifest(job.scratch / "loose");
    const auto tars = files_below(job.out);
    std::string listing;
    for (int i = 0; i < 5; ++i)
        listing +=
            run({"tar", "-tf", job.out / ("tars/000/00000" + std::to_string(i) + ".tar")}).out;
    CHECK(count_in(listing, "\n") == 60 * 3);
    CHECK(listing.starts_with(
        "000000000.color.exr\n000000000.instance.png\n000000000.json\n000000001."));
    for (const json& record : read_manifest(job.out)) {
        const json& file = record["files"]["color.exr"];
        const int asset = record["draw"].get<int>() * 5 + record["variant"].get<int>() % 5;
        CHECK(file["path"] == "tars/000/00000" + std::to_string(asset / 2) + ".tar");
        CHECK(tars.at(file["path"]).substr(file["offset"], file["bytes"]) ==
              read_file(job.scratch / "loose" /
                        loose.at(record["id"])["files"]["color.exr"]["path"].get<std::string>()));
    }
}

TEST_CASE("tars filled over several runs, with added draws and retries, match a single run") {
    const AssetJob job = packed_job();
    job.scratch.write("in/c.obj", "broken");
    CHECK(run(job.render() + with_set({"draws=1"}) + Words{"--frames", "1,4,17,29"}).code == 0);
    CHECK(job.status({"--verify"})["done"] == 4);
    CHECK(run(job.render() + with_set({"draws=1"})).code == 3);
    for (const int index : {1, 0}) run(job.render() + shard(index, 2));
    CHECK(job.status({"--verify"})["failed"] == 12);
    job.add("c");
    CHECK(run(job.render() + Words{"--retry-failed"}).err == has("rendered 12 frames"));
    job.check_whole();
}

TEST_CASE("merge rebuilds lost journals from the manifest, and leaves out deleted frames") {
    for (const Words& settings : {Words{"frames_per_tar=6"}, Words{}}) {
        const AssetJob job({"a", "b"}, settings);
        REQUIRE(run(job.render()).code == 0);
        fs::remove_all(job.out / "journals");
        CHECK(run({program(), "status", job.out}).err == has("has a manifest but no journals"));
        CHECK(run({program(), "merge", job.out}).code == 0);
        job.check_whole();
        CHECK(run(job.render()).err == has("nothing to render"));

        fs::remove(job.out /
                   read_manifest(job.out).at(0)["files"]["color.exr"]["path"].get<std::string>());
        CHECK(job.status()["manifest_is_current"] == false);
        run({program(), "merge", job.out});
        CHECK(read_manifest(job.out).size() == job.status()["done"]);
    }
}

TEST_CASE("all frames of a damaged tar are rendered again") {
    const AssetJob job = packed_job();
    REQUIRE(run(job.render()).code == 0);
    fs::remove(job.out / "tars/000/000000.tar");
    fs::resize_file(job.out / "tars/000/000001.tar", 4096);
    alter(job.out / "tars/000/000002.tar", 600);
    alter(job.out / "tars/000/000003.tar", 110);
    CHECK(job.status()["missing"] == 24);
    CHECK(job.status({"--verify", "--mark"})["damaged"].size() == 4);
    CHECK(run(job.render()).err == has("rendered 48 frames"));
    job.check_whole();
}

}  // namespace
}  // namespace raymill::test
