"""Runs over three hosts made of network namespaces, with stand-in GPUs, in which a node fails."""

import contextlib
import signal

import pytest
from hosts import Network, why_no_namespaces
from runs import AssetJob, finish, require, run, start, wait_until
from slurm import running_slurm

FAKE = "raymill_fake_cuda"

# These frames take long enough that a node can be made to fail in the middle of the job.
SLOW = {"draws": 4, "render": {"width": 32, "height": 32, "spp": 64}}


@pytest.fixture
def network(tmp_path):
    require(FAKE)
    if reason := why_no_namespaces():
        pytest.skip(reason)
    with contextlib.closing(Network(3, tmp_path)) as hosts:
        yield hosts


def on_gpu(job, *options):
    return ["env", "CUDA_VISIBLE_DEVICES=0", *job.render(*options, program=FAKE)]


def hosts_of(job):
    return {record["worker"]["host"] for record in job.records()}


def start_and_await_last_node(network, job, *options):
    process = start(*network.mpirun(), *on_gpu(job, *options))
    journals = job.out / "journals"
    wait_until(lambda: any('"node2"' in path.read_text() for path in journals.glob("*.journal")))
    return process


def test_three_nodes_share_a_job_under_mpirun(network, tmp_path):
    job = AssetJob(tmp_path)
    result = run(*network.mpirun(), *on_gpu(job))
    job.check_each_frame_once(result)
    assert hosts_of(job) == {"node0", "node1", "node2"}
    assert "ranks share" not in result.stderr


def test_three_nodes_share_a_job_under_hydra(network, tmp_path):
    require("mpiexec.hydra")
    job = AssetJob(tmp_path)
    job.check_each_frame_once(run(*network.hydra(), *on_gpu(job)))
    assert hosts_of(job) == {"node0", "node1", "node2"}


@pytest.mark.parametrize("mpi", ["none", "pmix"])
def test_three_nodes_share_a_job_under_srun_but_only_in_a_shared_folder(network, tmp_path, mpi):
    job = AssetJob(tmp_path)
    with running_slurm(network) as slurm:
        srun = ["srun", "-N3", "-n6", "--gpus-per-task=1", f"--mpi={mpi}"]
        tcp = ["env", "OMPI_MCA_pml=ob1", "OMPI_MCA_btl=self,tcp"]
        job.check_each_frame_once(slurm.run(*srun, *tcp, *job.render(program=FAKE)))
        assert hosts_of(job) == {"node0", "node1", "node2"}

        for host in network.hosts:
            host.hide(job.out.parent)
        apart = slurm.run(*srun, *tcp, *job.render("--timeout", "1", program=FAKE))
    assert apart.returncode == 1
    assert "must write to the same shared folder" in apart.stderr
    assert "rendering" not in apart.stderr


def test_a_private_output_folder_is_refused_before_the_first_frame(network, tmp_path):
    job = AssetJob(tmp_path)
    network.hosts[2].hide(job.out.parent)
    result = run(*network.mpirun(), *on_gpu(job))
    assert result.returncode == 1
    assert "error: rank 2 on node2" in result.stderr
    assert "must write to the same shared folder" in result.stderr
    assert job.times_rendered() == 0
    assert [path.name for path in job.out.glob(".*")] == []


@pytest.mark.parametrize(("host", "frames_per_tar"), [(2, 0), (0, 0), (1, 6)])
def test_others_render_the_frames_of_a_node_without_the_assets(
    network, tmp_path, host, frames_per_tar
):
    job = AssetJob(tmp_path, assets=20, **({"frames_per_tar": 6} if frames_per_tar else {}))
    # The dataset keeps the list of assets, so even rank 0 needs none of them.
    assert run(*on_gpu(job, "--frames", "0")).returncode == 0
    network.hosts[host].hide(job.assets)
    result = run(*network.mpirun(), *on_gpu(job))
    assert result.returncode == 0, result.stderr
    assert f"rank {host} on node{host} leaves its frames to the other ranks" in result.stderr
    assert f"node{host}" not in hosts_of(job)
    job.check_whole()


def test_a_node_that_loses_the_assets_midway_keeps_what_it_has_finished(network, tmp_path):
    job = AssetJob(tmp_path, assets=120, render=SLOW["render"] | {"spp": 16})
    process = start_and_await_last_node(network, job)
    network.hosts[2].hide(job.assets)
    result = finish(process)
    assert "rank 2 on node2 leaves its frames" in result.stderr
    job.check_each_frame_once(result)
    assert "node2" in hosts_of(job)


def test_a_file_that_no_node_has_fails_its_frames_and_stops_no_rank(network, tmp_path):
    job = AssetJob(tmp_path)
    assert run(*on_gpu(job, "--frames", "0")).returncode == 0
    (job.assets / "05.obj").unlink()
    result = run(*network.mpirun(), *on_gpu(job))
    assert result.returncode == 3
    assert "leaves its frames" not in result.stderr
    assert "(on node" in result.stderr
    assert (job.status()["done"], job.status()["failed"]) == (42, 6)


def test_after_a_node_dies_the_others_resume_the_job(network, tmp_path):
    job = AssetJob(tmp_path, **SLOW)
    process = start_and_await_last_node(network, job)
    network.hosts[2].signal(signal.SIGKILL)
    assert finish(process).returncode != 0
    assert job.status()["missing"] > 0
    job.check_each_frame_once(run(*network.mpirun(network.hosts[:2]), *on_gpu(job)))


@pytest.mark.serial
def test_with_a_node_frozen_the_dataset_is_whole_and_mpirun_returns(network, tmp_path):
    job = AssetJob(tmp_path, **SLOW)
    process = start_and_await_last_node(network, job, "--timeout", "3")
    network.hosts[2].signal(signal.SIGSTOP)
    network.hosts[2].unplug()
    # The frozen daemon holds the pipes open, so they are read only once it is gone.
    assert process.wait(timeout=120) == -signal.SIGKILL
    network.hosts[2].signal(signal.SIGKILL)
    log = finish(process).stderr
    assert "rank 2 has been silent for 3 s" in log
    assert "its host is node2" in log
    job.check_whole()
