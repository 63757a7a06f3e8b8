// Tests that run the program and the scripts in scripts/slurm under a real Slurm with fake GPUs.
#include "support/slurm.h"

#include <fmt/format.h>

#include <set>
#include <thread>

#include "base/file.h"
#include "support/assets.h"

namespace raymill::test {
namespace {

class Cluster {
  public:
    AssetJob job{{"a", "b", "c", "d", "e", "f", "g", "h"}};
    Slurm slurm;

    Words render(const std::string& folder) const {
        return Words{"env", "FAKE_CUDA_LOG=" + (job.scratch / (folder + ".log")).string()} +
               job.render_on_fake_gpu("auto", folder);
    }

    static std::string wrap(const Words& command) {
        return fmt::format("--wrap={}", fmt::join(command, " "));
    }

    Words script(const std::string& name, const std::string& folder) const {
        return {"--export=ALL,SHARDS=3,RAYMILL=" + program("raymill_fake_cuda") +
                    ",FAKE_CUDA_LOG=" + (job.scratch / (folder + ".log")).string(),
                "scripts/slurm/" + name + ".sbatch", job.scratch / "job.json",
                job.scratch / folder};
    }

    // Checks that the dataset is complete, and that each of `processes` processes used one GPU.
    // Unless `gpus` is 0, that many distinct GPUs must have been used.
    void check(const Finished& finished, const std::string& folder, std::size_t processes,
               std::size_t gpus = 0) const {
        CAPTURE(folder);
        REQUIRE_MESSAGE(finished.code == 0, finished.err);
        job.check_whole(folder);
        CHECK(job.times_rendered(folder) == 48);
        std::multiset<int> touched;
        std::istringstream log(read_file(job.scratch / (folder + ".log")));
        for (int rank = 0, gpu = 0; log >> rank >> gpu;) touched.insert(gpu);
        CHECK(touched.size() == processes);
        if (gpus > 0) CHECK(std::set(touched.begin(), touched.end()).size() == gpus);
    }
};

void check_steps(const Cluster& cluster) {
    for (const std::string mpi : {"none", "pmix"}) {
        for (const std::string gpus : {"--gpus-per-task=1", "--gres=gpu:3"}) {
            const std::string folder = mpi + gpus.substr(2, 4);
            const Finished finished = run(cluster.slurm.command(
                Words{"srun", "-n3", "--mpi=" + mpi, gpus} + cluster.render(folder)));
            cluster.check(finished, folder, 3, 3);
            CHECK_MESSAGE(
                count_in(finished.err, "GPU") == count_in(finished.err, "bottleneck: the GPU"),
                finished.err);
        }
        const Words srun = cluster.slurm.command({"srun", "-n3", "--mpi=" + mpi, "--gres=gpu:2"});
        const Finished bad = run(srun + cluster.render("bad") + with_set({"render.sp=1"}));
        CHECK(bad.code == 2);
        CHECK(count_in(bad.err, "raymill: error") == 1);
        const Finished devices = run(srun + Words{program("raymill_fake_cuda"), "devices"});
        CHECK(count_in(devices.out, "cuda:") == 3);
        CHECK_MESSAGE(count_in(devices.err, "3 ranks share 2 GPUs") == 1, devices.err);
    }
}

void check_batches(const Cluster& cluster) {
    const Slurm& slurm = cluster.slurm;
    cluster.check(slurm.batch({"-n4", "--gres=gpu:1", Cluster::wrap(cluster.render("script"))}),
                  "script", 1);
    cluster.check(slurm.batch({"-n4", "--gres=gpu:2",
                               Cluster::wrap(Words{"env"} + mpirun(2) + cluster.render("mpirun"))}),
                  "mpirun", 2, 2);
    cluster.check(slurm.batch(Words{"--nodes=1"} + cluster.script("multi-node", "nodes")), "nodes",
                  4, 4);
}

void check_arrays(const Cluster& cluster) {
    const Slurm& slurm = cluster.slurm;
    const Finished refused =
        slurm.batch({"--array=0-1", "--gres=gpu:1", Cluster::wrap(cluster.render("refused"))});
    CHECK(refused.code == 2);
    CHECK(refused.err == has("--shard $SLURM_ARRAY_TASK_ID/2"));

    CHECK(slurm.batch(Words{"--array=0,2"} + cluster.script("array", "array")).code == 0);
    CHECK(slurm.batch(Words{"--array=2"} + cluster.script("array", "array")).err ==
          has("nothing to render"));
    CHECK(cluster.job.times_rendered("array") == 30);
    cluster.check(slurm.batch(Words{"--array=1"} + cluster.script("array", "array")), "array", 4);

    for (const std::string mpi : {"none", "pmix"}) {
        const Words step = Words{"srun", "--mpi=" + mpi} + cluster.render(mpi) +
                           Words{"--shard", "$SLURM_ARRAY_TASK_ID/2"};
        cluster.check(slurm.batch({"--array=0-1", "-n2", "--gres=gpu:2", Cluster::wrap(step)}), mpi,
                      4);
    }
}

void check_requeue(const Cluster& cluster) {
    const Slurm& slurm = cluster.slurm;
    const AssetJob& job = cluster.job;
    const Words endless = with_set({"draws=100000", "render.spp=1024"});
    const std::string id =
        slurm.submit(Words{"--ntasks-per-node=2"} + cluster.script("requeue", "out") + endless);
    std::vector<nlohmann::json> frames;
    for (int round = 0; round < 2; ++round) {
        if (round > 0) {
            // Wait, or Slurm mistakes the new run for the one that it just ended.
            std::this_thread::sleep_for(std::chrono::seconds(2));
            REQUIRE(
                run(slurm.command({"scontrol", "update", "JobId=" + id, "StartTime=now"})).code ==
                0);
        }
        wait_for_frames(job.out, frames.size() + 1);
        // Send the signal that sbatch --signal sends before the time limit.
        REQUIRE(run(slurm.command({"scancel", "--signal=USR1", id})).code == 0);
        slurm.await({"squeue", "--noheader", "--format=%T", "--job", id}, "PENDING");
        frames = frames_in(job.out);
        CHECK(frames.size() == job.times_rendered());
    }
    std::string ids;
    for (const nlohmann::json& frame : frames) ids += (ids.empty() ? "" : ",") + frame["id"].dump();
    REQUIRE(run(job.render("alone") + endless + Words{"--frames", ids}).code == 0);
    check_same_dataset(job.out, job.scratch / "alone");
}

TEST_CASE("every way to launch under Slurm gives the same bytes, with each frame rendered once" *
          doctest::test_suite("slurm fake")) {
    const Cluster cluster;
    check_steps(cluster);
    check_batches(cluster);
    check_arrays(cluster);
    check_requeue(cluster);
}

}  // namespace
}  // namespace raymill::test
