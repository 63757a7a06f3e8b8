"""Steps, arrays and the scripts in scripts/slurm, under a real Slurm with stand-in GPUs."""

import re
import time

import pytest
from conftest import BUILD
from runs import AssetJob, line, mpirun, require, run, wait_until
from slurm import running_slurm

FAKE = "raymill_fake_cuda"


@pytest.fixture(scope="module")
def cluster():
    require(FAKE)
    with running_slurm() as running:
        yield running


@pytest.fixture
def slurm(cluster):
    yield cluster
    cluster.cancel_jobs()


class GpuJob(AssetJob):
    def on_gpus(self, *options):
        return ["env", f"FAKE_CUDA_LOG={self.folder}/gpus", *self.render(*options, program=FAKE)]

    def script(self, name):
        variables = f"SHARDS=3,RAYMILL={BUILD / FAKE},FAKE_CUDA_LOG={self.folder}/gpus"
        return [f"--export=ALL,{variables}", f"scripts/slurm/{name}.sbatch", self.file, self.out]

    def check(self, result, processes, gpus=None):
        """Checks the dataset, that each process used one GPU, and how many GPUs were used."""
        self.check_each_frame_once(result)
        used = [entry.split()[1] for entry in (self.folder / "gpus").read_text().splitlines()]
        assert len(used) == processes
        assert gpus in (None, len(set(used)))


@pytest.fixture
def job(tmp_path):
    return GpuJob(tmp_path)


@pytest.mark.parametrize("mpi", ["none", "pmix"])
@pytest.mark.parametrize("gpus", ["--gpus-per-task=1", "--gres=gpu:3"])
def test_each_task_takes_a_gpu_of_its_own(slurm, job, mpi, gpus):
    result = slurm.run("srun", "-n3", f"--mpi={mpi}", gpus, *job.on_gpus())
    job.check(result, 3, 3)
    assert result.stderr.count("GPU") == result.stderr.count("bottleneck: the GPU")


@pytest.mark.parametrize("mpi", ["none", "pmix"])
def test_an_error_or_a_warning_is_given_once_for_a_step(slurm, job, mpi):
    srun = ["srun", "-n3", f"--mpi={mpi}", "--gres=gpu:2"]
    bad = slurm.run(*srun, *job.on_gpus("--set", "render.sp=1"))
    assert (bad.returncode, bad.stderr.count("raymill: error")) == (2, 1)
    devices = slurm.run(*srun, BUILD / FAKE, "devices")
    assert devices.stdout.count("cuda:") == 3
    assert devices.stderr.count("3 ranks share 2 GPUs") == 1


def test_tasks_that_may_share_a_mig_slice_get_a_warning(slurm):
    slices = ["env", "FAKE_CUDA_MIG=A100 MIG 1g.5gb", BUILD / FAKE]
    shared = slurm.run("srun", "-n2", "--mpi=none", "--gres=gpu:2", *slices, "devices")
    assert shared.stderr.count("may share one MIG slice") == 1
    apart = slurm.run("srun", "-n2", "--mpi=none", "--gpus-per-task=1", *slices, "devices")
    assert "share" not in apart.stderr


def test_mpirun_in_a_batch_script_gives_each_rank_a_gpu(slurm, job):
    wrap = f"--wrap={line(*mpirun(2), *job.on_gpus())}"
    job.check(slurm.batch("-n4", "--gres=gpu:2", wrap), 2, 2)


def test_the_multi_node_script_uses_every_gpu(slurm, job):
    job.check(slurm.batch("--nodes=1", *job.script("multi-node")), 4, 4)


def test_an_array_may_be_submitted_in_pieces_and_again(slurm, job):
    assert slurm.batch("--array=0,2", *job.script("array")).returncode == 0
    assert "nothing to render" in slurm.batch("--array=2", *job.script("array")).stderr
    assert job.times_rendered() == 30
    job.check(slurm.batch("--array=1", *job.script("array")), 4)


@pytest.mark.parametrize("mpi", ["none", "pmix"])
def test_the_tasks_of_a_step_share_their_array_tasks_shard(slurm, job, mpi):
    wrap = f"--wrap={line('srun', f'--mpi={mpi}', *job.on_gpus())} --shard $SLURM_ARRAY_TASK_ID/2"
    job.check(slurm.batch("--array=0-1", "-n2", "--gres=gpu:2", wrap), 4)


def submit_array(slurm, job, indices, options=""):
    return slurm.batch(f"--array={indices}", f"--wrap={line(*job.render())} {options}")


@pytest.mark.parametrize("indices", ["0-2", "1-4", "0-12:4", "5-9:2", "0,2,7"])
def test_following_the_advice_for_an_array_renders_each_frame_once(slurm, job, indices):
    refused = submit_array(slurm, job, indices)
    assert refused.returncode == 2
    advice = re.search(r"^ +(--shard .*)$", refused.stderr, re.MULTILINE)[1]
    if other := re.search(r"--array=([\d-]+)", refused.stderr):
        indices = other[1]
    job.check_each_frame_once(submit_array(slurm, job, indices, advice))


@pytest.mark.parametrize(("indices", "shards"), [("1-4", 5), ("1-5", 5), ("0-12:4", 13)])
def test_an_array_that_would_miss_shards_is_refused(slurm, job, indices, shards):
    refused = submit_array(slurm, job, indices, f"--shard $SLURM_ARRAY_TASK_ID/{shards}")
    assert refused.returncode == 2
    assert f"has tasks for only 4 of the {shards} shards" in refused.stderr
    assert not job.out.exists()


def test_an_array_from_1_may_follow_a_trial_of_shard_0(slurm, job):
    trial = submit_array(slurm, job, "0", "--shard $SLURM_ARRAY_TASK_ID/4")
    assert "shard 1 has not been started" in trial.stderr
    job.check_each_frame_once(submit_array(slurm, job, "1-3", "--shard $SLURM_ARRAY_TASK_ID/4"))


def test_the_requeue_script_goes_on_where_it_was_stopped(slurm, job):
    endless = ["--set", "draws=100000", "--set", "render.spp=1024"]
    number = slurm.submit("--ntasks-per-node=2", *job.script("requeue"), *endless)
    records = []
    for turn in range(2):
        if turn > 0:
            time.sleep(2)  # Otherwise Slurm mistakes the new run for the one that it just ended.
            assert (
                slurm.run("scontrol", "update", f"JobId={number}", "StartTime=now").returncode == 0
            )
        wait_until(lambda before=records: job.times_rendered() > len(before))
        # This is the signal that sbatch --signal sends before the time limit.
        assert slurm.run("scancel", "--signal=USR1", number).returncode == 0
        wait_until(lambda: "PENDING" in slurm.run("squeue", "--format=%T", "--job", number).stdout)
        records = job.records()
        assert len(records) == job.times_rendered()
    slurm.run("scancel", number)
    frames = ",".join(str(record["id"]) for record in records)
    alone = job.folder / "alone"
    assert run(*job.render(*endless, "--frames", frames, out=alone)).returncode == 0
    assert [each["files"] for each in records] == [each["files"] for each in job.records(alone)]
