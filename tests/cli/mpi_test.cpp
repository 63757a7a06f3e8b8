// Tests that run the program under a real mpirun.
#include <csignal>
#include <set>

#include "support/assets.h"

namespace raymill::test {
namespace {

TEST_ON_EACH_BACKEND("one MPI rank and three ranks give the same bytes and the same manifest") {
    const Scratch scratch;
    const Finished alone = run(render_command(scratch / "alone", backend));
    REQUIRE(alone.code == 0);
    const auto rays_in = [](const std::string& log) {
        return std::stod(log.substr(log.find("Traced ") + 7));
    };
    for (const int ranks : {1, 3}) {
        const auto folder = scratch / std::to_string(ranks);
        const Finished finished = run(mpirun(ranks) + render_command(folder, backend));
        REQUIRE_MESSAGE(finished.code == 0, finished.err);
        check_same_dataset(folder, scratch / "alone");
        CHECK(count_in(finished.err, "bottleneck: ") == 1);
        CHECK(rays_in(finished.err) == rays_in(alone.err));

        std::set<int> workers;
        for (const nlohmann::json& record : read_manifest(folder)) {
            workers.insert(record["worker"]["rank"].get<int>());
            CHECK(record["worker"]["device"].get<std::string>() ==
                  has(backend == Backend::gpu ? "GPU-" : "cpu"));
        }
        CHECK(std::ssize(workers) == ranks);
        std::ptrdiff_t lines = 0;
        for (const auto& journal : files_below(folder / "journals")) {
            lines += std::count(journal.second.begin(), journal.second.end(), '\n');
        }
        CHECK(lines == 12);  // So no frame was rendered twice.
    }
}

TEST_CASE("MPI ranks stop on SIGUSR1, and a different number of ranks resumes the run") {
    const Scratch scratch;
    const Words more = {"--set", "draws=100000", "--set", "render.spp=1"};  // too many to finish
    const Words command = render_command(scratch / "out") + more;
    Process process(mpirun(2) + command);
    wait_for_frames(scratch / "out", 3);
    // Signal one rank directly, since not every mpirun forwards the signal.
    REQUIRE(
        kill(std::stoi(run({"pgrep", "--newest", "--parent", std::to_string(process.id())}).out),
             SIGUSR1) == 0);
    CHECK(process.wait().code == 75);
    check_resumes(mpirun(3), scratch / "out", more);
}

TEST_CASE("under mpirun, a bad job is reported once and not by every rank") {
    const Scratch scratch;
    for (const Words& fault : {Words{"--set", "render.sp=1"}, Words{"--nonsense"}}) {
        const Finished finished = run(mpirun(3) + render_command(scratch / "out") + fault);
        CHECK(finished.code == 2);
        CHECK(finished.err == has("raymill: error"));
        CHECK(finished.err.find("raymill: error") == finished.err.rfind("raymill: error"));
        CHECK_FALSE(exists(scratch / "out"));
    }
}

TEST_CASE("a write failure on one MPI rank ends all ranks, and its cause is reported") {
    const Scratch scratch;
    // Each rank writes to "<name><its rank>/out".
    const auto render_apart = [&](const char* name) {
        const Words script = {"sh", "-c", R"(exec "$@" -o "$0$OMPI_COMM_WORLD_RANK/out")",
                              scratch / name};
        return run(mpirun(2) + script +
                   Words{program(), "render", "configs/cornell.json", "--device", "cpu", "--set",
                         "render.spp=1"});
    };
    scratch.write("blocked1", "");
    const Finished unwritable = render_apart("blocked");
    CHECK(unwritable.code == 1);
    CHECK(unwritable.err == has("error: rank 1 on "));

    const Finished apart = render_apart("own");
    CHECK(apart.code == 1);
    CHECK(apart.err == has("every rank must write to the same shared folder"));
}

TEST_CASE("without a launcher, MPI is not started") {
    const Scratch scratch;
    // MPI_Init fails with this setting, as the second run shows.
    const Words broken = {"OMPI_MCA_pml=none"};
    const Words slurm_script = {"SLURM_JOB_ID=1", "SLURM_PROCID=0", "SLURM_NTASKS=4"};
    CHECK(run(broken + slurm_script + render_command(scratch / "out")).code == 0);
    CHECK(read_manifest(scratch / "out").size() == 12);
    CHECK(run(mpirun(1) + Words{"env"} + broken + render_command(scratch / "out")).code != 0);
}

}  // namespace
}  // namespace raymill::test
