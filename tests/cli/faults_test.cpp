// Kills, power cuts, full disks, bad assets and silent ranks.
#include <csignal>
#include <list>
#include <thread>

#include "base/file.h"
#include "base/parallel.h"
#include "support/assets.h"
#include "support/statistics.h"

namespace raymill::test {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

const Words kSevenAssets = {"a", "b", "c", "d", "e", "f", "g"};

// One of five ways to launch: alone, two or three ranks, and two or three shards.
std::list<Process> launch(const AssetJob& job, uint32_t way, const Words& fault) {
    std::list<Process> processes;
    if (way < 3)
        processes.emplace_back((way == 0 ? Words{} : mpirun(static_cast<int>(way) + 1)) + fault +
                               job.render());
    for (uint32_t i = 0; way >= 3 && i + 1 < way; ++i)
        processes.emplace_back(fault + job.render() +
                               Words{"--shard", std::to_string(i) + '/' + std::to_string(way - 1)});
    return processes;
}

void kill_and_resume(const AssetJob& job, int kills, uint32_t seed) {
    Random random(seed);
    for (int kill = 0; kill < kills; ++kill) {
        const uint32_t way = random.bits() % 5;
        std::list<Process> processes =
            launch(job, way, job.inject_fault("kill", 1 + random.bits() % 90));
        if (way == 0) {  // also at moments when it is not writing
            std::this_thread::sleep_for(std::chrono::microseconds(random.bits() % 40'000));
            processes.front().signal(SIGKILL);
        }
        for (Process& process : processes) CHECK(process.wait().code == 128 + SIGKILL);
        job.check_sound();
    }
    CHECK(job.times_rendered() > 10);
    REQUIRE(run(mpirun(2) + job.render()).code == 0);
    job.check_whole();
}

TEST_CASE(
    "runs killed at 50 random moments resume, with any ranks or shards, to an undisturbed result") {
    const AssetJob job(kSevenAssets, {"draws=30"});
    kill_and_resume(job, 50, 1);
    CHECK(job.times_rendered() == 1260);
}

TEST_CASE("so do runs that pack tar files") {
    kill_and_resume(AssetJob(kSevenAssets, {"draws=30", "frames_per_tar=6"}), 15, 2);
}

TEST_CASE("a power cut, which loses what was not synced, loses no frame that was recorded") {
    for (const Words& settings : {Words{"draws=20"}, Words{"draws=20", "frames_per_tar=6"}}) {
        const AssetJob job(kSevenAssets, settings);
        for (long step = 1; step < 110; step += step < 14 ? 1 : 5) {
            CHECK(run(job.inject_fault("power", step) + job.render()).code == 128 + SIGKILL);
            job.check_sound();
            if (exists(job.out / "journals"))
                CHECK(job.status({"--verify"})["damaged"] == json::array());
        }
        CHECK(job.times_rendered() > 10);
        REQUIRE(run(job.render()).code == 0);
        job.check_whole();
    }
}

TEST_CASE("a torn journal line costs just its own frame") {
    const AssetJob job;
    REQUIRE(run(job.render()).code == 0);
    const fs::path journal = fs::directory_iterator(job.out / "journals")->path();
    fs::resize_file(journal, fs::file_size(journal) - 30);
    CHECK(run(job.render()).err == has("rendered 1 frame "));
    job.check_whole();
}

TEST_CASE("a full disk ends every rank with 1 and the cause, and the run resumes") {
    for (const Words& settings : {Words{"draws=4"}, Words{"draws=4", "frames_per_tar=6"}}) {
        const AssetJob job(kSevenAssets, settings);
        for (const long step : {1, 6, 11, 18, 23, 31}) {
            const Finished full = run((step > 20 ? mpirun(3) : Words{}) +
                                      job.inject_fault("full", step) + job.render());
            CHECK(full.code == 1);
            CHECK(count_in(full.err, "No space left on device") == 1);
            // A rank that is stopped closes its tar with the frames that it has.
            if (settings.size() == 1) job.check_sound();
            if (exists(job.out / "journals"))
                CHECK(job.status({"--verify"})["damaged"] == json::array());
        }
        REQUIRE(run(job.render()).code == 0);
        job.check_whole();
    }
}

TEST_CASE("a disk that stops answering ends every rank with 1") {
    const AssetJob job(kSevenAssets, {"draws=4"});
    const Finished hung = run(Words{"FAULT_RANK=1"} + mpirun(2) + job.inject_fault("hang", 3) +
                              job.render() + Words{"--timeout", "2"});
    CHECK(hung.code == 1);
    CHECK(hung.err == has("the disk has not answered for 2 s"));
    REQUIRE(run(job.render()).code == 0);
    job.check_whole();
}

// A sanitizer's shadow memory rules out --load-memory.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool kIsSanitized = true;
#else
constexpr bool kIsSanitized = false;
#endif

TEST_CASE("an asset that crashes, hangs or exhausts its loader fails alone" *
          doctest::skip(kIsSanitized)) {
    const AssetJob job(
        {"a", "crash", "d", "hang", "huge", "i", "killed", "killed-once", "taint", "z"});
    fs::resize_file(job.scratch / "in/huge.obj", std::uintmax_t{3} << 30);  // sparse
    const Finished finished = run(job.inject_fault() + job.render() +
                                  Words{"--load-timeout", "2", "--load-memory", "2G"});
    CHECK(finished.code == 3);
    CHECK(job.failures() ==
          std::map<std::string, std::string>{
              {"crash.obj", "6 crash.obj: crashed its loader (Segmentation fault)"},
              {"hang.obj", "6 hang.obj: was still loading after 2 s (--load-timeout)"},
              {"huge.obj",
               "6 huge.obj: does not fit in memory: loading it takes more than 2048 MiB "
               "(--load-memory)"},
              {"killed.obj",
               "6 killed.obj: its loader was killed twice, most likely for lack of memory"}});
    CHECK(job.status()["done"] == 36);

    job.add("huge");
    CHECK(run(job.render()).code == 3);
    CHECK(run(mpirun(2) + job.render() + Words{"--retry-failed"}).err == has("rendered 24 frames"));
    job.check_whole();
}

TEST_CASE("the next asset loads while one is still loading" * doctest::skip(allowed_cores() < 2)) {
    const AssetJob job({"hang", "next", "x", "y", "z"});
    Process process(job.inject_fault() + job.render());
    const auto has_loaded = [&] {
        return exists(job.scratch / "loads") &&
               count_in(read_file(job.scratch / "loads"), "next") == 1;
    };
    for (int tries = 0; tries < 3000 && !has_loaded(); ++tries)
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    CHECK(has_loaded());
    process.signal(SIGINT);
    CHECK(process.wait().code == 75);
}

TEST_CASE("a stop while an asset hangs blames nobody") {
    const AssetJob job({"a", "hang"});
    Process process(job.inject_fault() + job.render());
    wait_for_frames(job.out, 6);
    for (int i = 0; i < 50; ++i) process.signal(SIGINT);  // as for a process and its group

    CHECK(process.wait().code == 75);
    CHECK(job.status()["missing"] == 6);
}

TEST_CASE("the work of a rank that falls silent goes to the others") {
    const AssetJob job(kSevenAssets, {"draws=3"});
    const Finished finished =
        run(Words{"FAULT_RANK=2"} + mpirun(3) + job.inject_fault("freeze", 5) + job.render() +
            Words{"--timeout", "2"});
    CHECK(finished.code == 0);
    CHECK(finished.err == has("rank 2 has been silent for 2 s"));
    CHECK(read_manifest(job.out).size() == 126);
    run({program(), "merge",
         job.out});  // mpirun wakes a rank to kill it, and it may stage a file then
    job.check_whole();
}

TEST_CASE("if rank 0 falls silent, the others end with 1") {
    const AssetJob job(kSevenAssets, {"draws=3"});
    const Finished finished =
        run(Words{"FAULT_RANK=0"} + mpirun(2) + job.inject_fault("freeze", 20) + job.render() +
            Words{"--timeout", "2"});
    CHECK(finished.code == 1);
    CHECK(finished.err == has("rank 0 has been silent for 2 s"));
}

TEST_CASE("an asset that has changed since some of its frames were rendered fails the rest") {
    const AssetJob job;
    REQUIRE(run(job.render() + Words{"--frames", "3"}).code == 0);
    job.add("b", "Kd 1 0 0");
    job.add("c", "Kd 1 0 0");
    CHECK(run(mpirun(2) + job.render()).code == 3);
    REQUIRE(job.failures().size() == 1);
    CHECK(job.failures()["b.obj"] ==
          has("5 b.obj: has changed since other frames were rendered from it"));
    CHECK(run(job.render() + Words{"--retry-failed"}).code == 3);
    CHECK(run(job.render() + Words{"--retry-failed", "--allow-mixed"}).code == 0);
}

TEST_CASE("a frame whose file is deleted, and which then fails, is recorded as failed") {
    const AssetJob job;
    REQUIRE(run(job.render()).code == 0);
    fs::remove(job.out / "color/000/000/000000000.exr");
    fs::remove(job.scratch / "in/a.obj");
    CHECK(run(job.render()).code == 3);
    CHECK(job.failures()["a.obj"] == has("1 a.obj: No such file"));
}

}  // namespace
}  // namespace raymill::test
