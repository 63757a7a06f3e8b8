"""A program that is not linked to MPI renders each frame once under any launcher, or refuses."""

import pytest
from conftest import BUILD
from runs import AssetJob, hydra, line, mpirun, require, run
from slurm import running_slurm

PROGRAM = "raymill-no-mpi"
WARNING = "has no MPI, so each renders a fixed part"


@pytest.fixture
def job(tmp_path):
    return AssetJob(tmp_path)


def test_the_program_loads_no_mpi_and_its_version_says_so():
    libraries = run("ldd", BUILD / PROGRAM).stdout
    assert "libc.so" in libraries
    assert "libmpi" not in libraries
    assert "\nMPI: none" in run(BUILD / PROGRAM, "--version").stdout


@pytest.mark.parametrize("launcher", [[], mpirun(1)], ids=["directly", "mpirun"])
def test_one_process_renders_everything_without_a_warning(job, launcher):
    result = run(*launcher, *job.render(program=PROGRAM))
    job.check_each_frame_once(result)
    assert "MPI" not in result.stderr


@pytest.mark.parametrize("launcher", [mpirun, hydra])
def test_the_processes_of_mpirun_take_fixed_parts_with_one_warning(job, launcher):
    if launcher is hydra:
        require("mpiexec.hydra")
    result = run(*launcher(3), *job.render(program=PROGRAM))
    job.check_each_frame_once(result)
    assert result.stderr.count(WARNING) == 1


def test_the_tasks_of_srun_with_pmix_take_fixed_parts(job):
    with running_slurm() as slurm:
        result = slurm.run("srun", "--mpi=pmix", "-n3", *job.render(program=PROGRAM))
    job.check_each_frame_once(result)
    assert result.stderr.count(WARNING) == 1


def test_processes_of_mpirun_with_shards_of_their_own_render_all_of_them(job):
    script = line(*job.render(program=PROGRAM)) + " --shard $OMPI_COMM_WORLD_RANK/2"
    job.check_each_frame_once(run(*mpirun(2), "sh", "-c", script))


def test_launcher_mpi_is_refused(job):
    result = run(*job.render("--launcher", "mpi", program=PROGRAM))
    assert (result.returncode, "this raymill has no MPI" in result.stderr) == (2, True)
    assert not job.out.exists()


def test_a_launcher_that_does_not_say_its_size_is_refused_with_a_remedy_that_works(job):
    def as_rank(rank, *options):
        variables = [f"PMIX_RANK={rank}", "PMIX_NAMESPACE=other"]
        return run("env", *variables, *job.render(*options, program=PROGRAM))

    refused = as_rank(0)
    assert (refused.returncode, "--launcher none --shard" in refused.stderr) == (2, True)
    assert not job.out.exists()
    assert as_rank(0, "--launcher", "none", "--shard", "0/2").returncode == 0
    job.check_each_frame_once(as_rank(1, "--launcher", "none", "--shard", "1/2"))
